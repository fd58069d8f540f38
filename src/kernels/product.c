/* Cache blocking and threading of the int8 product. */
#include "kernels/kernels.h"

enum {
    BLOCK_WEIGHT_BYTES = 16 << 10, /* stays in L1 while the rows pass over it */
    PANELS_IN_A_LINE = 4,          /* so that two threads never write one cache line */
    DEEP_LAYER = 1024, /* writes so seldom that sharing a line costs less than waiting */
    TASKS_A_THREAD = 16,
    GROUPED_TASKS_A_THREAD = 3,
};

typedef struct {
    const kernels *kernels;
    const int8_product *product;
    int panels, block_panels;
    int task_rows, task_panels, panel_tasks;
} product_job;

static void run_task(void *argument, int task, int thread) {
    (void)thread;
    const product_job *job = argument;
    int row = task / job->panel_tasks * job->task_rows;
    int panel = task % job->panel_tasks * job->task_panels;
    int end_row = MIN(row + job->task_rows, job->product->rows);
    int end_panel = MIN(panel + job->task_panels, job->panels);
    for (; panel < end_panel; panel += job->block_panels) {
        product_block block = {row, end_row, panel, MIN(panel + job->block_panels, end_panel)};
        job->kernels->multiply_int8(job->product, block);
    }
}

void multiply_int8(const machine *machine, const int8_product *product) {
    const layer *layer = product->layer;
    int threads = pool_size(machine->pool);
    int wanted_tasks = threads == 1 ? 1 : threads * TASKS_A_THREAD;
    product_job job = {.kernels = machine->kernels, .product = product};
    job.panels = divide_up(layer->outputs, PANEL);
    const blocking *sizes = &machine->kernels->blocking;
    int tile_panels = sizes->tile_panels;
    job.block_panels = round_up(MAX(1, BLOCK_WEIGHT_BYTES / PANEL / layer->depth), tile_panels);

    /* Neighbouring windows overlap, so a row adds about one pixel's bytes. */
    int row_bytes = MAX(1, layer->depth / product->segments / product->segments);
    int row_tasks = divide_up(product->rows, MAX(sizes->tile_rows, sizes->input_bytes / row_bytes));
    /* Threads split whichever is larger, and each reads all of the other. */
    if ((size_t)product->rows * row_bytes > (size_t)layer->outputs * layer->depth)
        row_tasks = MAX(row_tasks, wanted_tasks);
    job.task_panels = divide_up(job.panels, divide_up(wanted_tasks, row_tasks));
    job.task_panels =
        round_up(job.task_panels, layer->depth < DEEP_LAYER ? PANELS_IN_A_LINE : tile_panels);
    job.panel_tasks = divide_up(job.panels, job.task_panels);
    /* With many threads, a narrow layer has too few panels to go round. */
    row_tasks = MAX(row_tasks, divide_up(wanted_tasks / 4, job.panel_tasks));
    job.task_rows = round_up(divide_up(product->rows, row_tasks), sizes->tile_rows);
    row_tasks = divide_up(product->rows, job.task_rows);
    pool_run(machine->pool, run_task, &job, row_tasks * job.panel_tasks);
}

typedef struct {
    const kernels *kernels;
    const grouped_product *product;
    int panels, pairs, tasks;
} grouped_job;

static void run_grouped_task(void *argument, int task, int thread) {
    (void)thread;
    const grouped_job *job = argument;
    int first = task * job->pairs / job->tasks * 2, end = (task + 1) * job->pairs / job->tasks * 2;
    product_block block = {0, job->product->rows, first, MIN(end, job->panels)};
    job->kernels->multiply_grouped(job->product, block);
}

/* Its callers pass few enough rows to stay in cache, so threads split only the weights. The tasks
 * are even, since a decoder's layer is over in microseconds. */
void multiply_grouped(const machine *machine, const grouped_product *product) {
    int panels = divide_up(product->layer->outputs, PANEL), pairs = divide_up(panels, 2);
    int threads = pool_size(machine->pool);
    int tasks = threads == 1 ? 1 : MIN(pairs, threads * GROUPED_TASKS_A_THREAD);
    grouped_job job = {machine->kernels, product, panels, pairs, tasks};
    pool_run(machine->pool, run_grouped_task, &job, tasks);
}
