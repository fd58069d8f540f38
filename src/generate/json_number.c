#include "generate/json_number.h"

#include <math.h>
#include <string.h>

/* Fifteen digits, which a double holds exactly. */
static const double LARGEST = 999999999999999;

static int64_t power_of_ten(int exponent) {
    int64_t power = 1;
    for (int i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

static bool holds_multiple(int64_t least, int64_t most, int64_t step) {
    int64_t highest = most - (most % step + step) % step;
    return highest >= least;
}

/* The fewest units that a reader of JSON takes for at least `bound`. */
static int64_t units_from(double bound, double units_in_one) {
    double units = fmin(fmax(floor(bound * units_in_one) - 1, -LARGEST), LARGEST + 1);
    while (units <= LARGEST && units / units_in_one < bound)
        units++;
    return (int64_t)units;
}

bool number_set_range(shape *number, double least, double most, bool is_whole) {
    static const int DECIMALS[] = {4, 12, 0}; /* the usual, for a narrow range, for a far one */
    for (int i = is_whole ? COUNT_OF(DECIMALS) - 1 : 0; i < COUNT_OF(DECIMALS); i++) {
        number->decimals = DECIMALS[i];
        double units_in_one = (double)power_of_ten(number->decimals);
        number->least = units_from(least, units_in_one);
        number->most = -units_from(-most, units_in_one);
        if (holds_multiple(number->least, number->most, number->step))
            return true;
    }
    return false;
}

/* The magnitudes that a number of one sign may have. */
typedef struct {
    int64_t least, most, step;
} magnitudes;

static bool allows_any(magnitudes allowed, int64_t first, int64_t count) {
    return holds_multiple(MAX(first, allowed.least), MIN(first + count - 1, allowed.most),
                          allowed.step);
}

number_state number_judge(const shape *number, const char *text, int length) {
    int sign = text[0] == '-';
    magnitudes allowed = {MAX(number->least, 0), number->most, number->step};
    if (sign)
        allowed = (magnitudes){MAX(-number->most, 1), -number->least, number->step};
    if (length == sign)
        return holds_multiple(allowed.least, allowed.most, allowed.step) ? NUMBER_BEGUN
                                                                         : NUMBER_WRONG;
    int64_t value = 0, place = power_of_ten(number->decimals); /* that of the last digit */
    bool has_point = false;
    for (int at = sign; at < length; at++) {
        int digit = text[at] - '0';
        if (text[at] == '.' && !has_point && at > sign && place > 1) {
            has_point = true;
        } else if (digit < 0 || digit > 9 || (has_point ? place == 1 : at > sign && value == 0)) {
            return NUMBER_WRONG;
        } else if (has_point) {
            place /= 10;
            value += digit * place;
        } else {
            value = value * 10 + digit * place;
        }
    }
    if (text[length - 1] != '.' && allows_any(allowed, value, 1))
        return NUMBER_WHOLE;
    while (!allows_any(allowed, value, place)) {
        if (has_point || value == 0 || value > allowed.most)
            return NUMBER_WRONG;
        value *= 10; /* with one more digit before the point */
        place *= 10;
    }
    return NUMBER_BEGUN;
}
