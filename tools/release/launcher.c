/* A program of a release. Its code is in the library, so that one copy of the engine serves all. */
int PROGRAM_MAIN(int argc, char **argv);

int main(int argc, char **argv) {
    return PROGRAM_MAIN(argc, argv);
}
