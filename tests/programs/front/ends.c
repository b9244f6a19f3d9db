/* Uses no handle, so that any MPI will do. With an argument it ends before MPI starts. */
int MPI_Init(int *, char ***), MPI_Finalize(void);

int main(int argc, char **argv)
{
    return argc > 1 ? 0 : MPI_Init(&argc, &argv) || MPI_Finalize();
}
