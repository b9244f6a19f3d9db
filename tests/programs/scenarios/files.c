/* MPI-IO on two ranks. */
#include "scenario.h"

SCENARIO(files)
{
    MPI_File file;
    MPI_Request request;
    const MPI_Offset own = 100L * rank;
    CHECK(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
    MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, own, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_seek(file, own + 4, MPI_SEEK_SET);
    MPI_File_write_all(file, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, own + 12, out, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, own + 24, out, 4, MPI_INT);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    PMPI_Barrier(WORLD);
    MPI_File_sync(file);
    MPI_File_read_ordered(file, in, 5, MPI_INT, MPI_STATUS_IGNORE);
    /* The file ends at byte 140. */
    MPI_File_read_at(file, 132, in, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    PMPI_Barrier(WORLD);
    if (rank == 0)
        MPI_File_delete("data.bin", MPI_INFO_NULL);
}
