! The planted faults of planted.c, in a Fortran program with MPI.
program planted
  use mpi
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    subroutine rest_us(microseconds) bind(c, name="usleep")
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  character(len=16) :: scenario
  integer :: error, provided, step, i
  real(8), volatile :: cells(4)

  call get_command_argument(1, scenario)
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
  if (scenario == "imbalance") then
    do step = 1, 3
      cells(1) = step
      !$omp parallel do schedule(static) ! [uneven]
      do i = 1, 4
        call rest_us(merge(2000, 40000, i <= 2))
      end do
      !$omp end parallel do
    end do
  else if (scenario == "tiny") then
    do step = 1, 2000
      cells(1) = step
      !$omp parallel do ! [tiny]
      do i = 1, 2
        cells(i) = i
      end do
      !$omp end parallel do
    end do
  else
    !$omp parallel do
    do i = 1, 4
      do step = 1, 20000000
        cells(i) = sqrt(cells(i) + step)
      end do
    end do
    !$omp end parallel do
  end if
  call MPI_Finalize(error)
end program
