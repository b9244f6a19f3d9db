program phases
  use mpi
  implicit none
  integer :: ierr
  character(20) :: padded = 'inner'
  call MPI_Init(ierr)
  call mpitrace_phase_begin('solve')
  call mpitrace_phase_begin(padded)
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call mpitrace_phase_end('inner')
  call mpitrace_phase_end('solve')
  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call MPI_Pcontrol(1)
  call MPI_Finalize(ierr)
end program
