/* A program with its MPI inside it. */
const char *setting = "MPIR_CVAR_DEBUG", *routine = "MPI_Init";

int main(void)
{
    return 0;
}
