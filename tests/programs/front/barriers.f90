! The calls of routes/barriers.c.
program barriers
  use mpi
  integer :: i, total = 1, error
  call MPI_Init(error)
  do i = 1, 10
    call MPI_Barrier(MPI_COMM_WORLD, error) ! [barrier]
  end do
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  print '(a, i0)', 'sum ', total
end
