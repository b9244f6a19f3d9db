! One program for mpif.h, `use mpi` (-DUSE_MPI) and `use mpi_f08` (-DUSE_MPI_F08), on two ranks.
! Rank 0 prints every result. Its C twin is scenarios/bindings.c.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module calls
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_MPI_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: errors = 0
contains
  subroutine on_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    errors = errors + 1
  end subroutine

  subroutine run() bind(C, name='run')
    integer :: rank, ierr, key, length, found, total
    integer :: counts(2) = [1, 2], places(2) = [0, 1], sent(6), spread(3), gathered(3), strided(6)
    integer, volatile :: got(2), anywhere(1)
    integer(MPI_ADDRESS_KIND) :: address(1), attribute, state = 0
    logical :: flag
    double precision :: time
    character(MPI_MAX_OBJECT_NAME) :: name
    HANDLE(MPI_Comm) :: line
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Errhandler) :: handler
    HANDLE(MPI_Datatype) :: absolute

    call MPI_Init(ierr)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
    sent = [1, 2, 3, 4, 5, 6] + 10 * rank
    spread = rank + 1
    strided = 0
    total = rank + 5
    anywhere = rank + 70
    ierr = -1
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
    if (rank == 0) print '(a, i0)', 'ierr ', ierr
    call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, spread, counts, places, MPI_INTEGER, &
                        MPI_COMM_WORLD, ierr)
    call MPI_Gatherv(sent, rank + 1, MPI_INTEGER, gathered, counts, places, MPI_INTEGER, 0, &
                     MPI_COMM_WORLD, ierr)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call MPI_Sendrecv(sent(1:6:2), 3, MPI_INTEGER, 1 - rank, 1, strided(1:6:2), 3, MPI_INTEGER, &
                      MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call MPI_Irecv(got, 2, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Isend(sent, 2, MPI_INTEGER, 1 - rank, 2, MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)

    call MPI_Get_address(anywhere, address(1), ierr)
    call MPI_Type_create_hindexed(1, counts, address, MPI_INTEGER, absolute, ierr)
    call MPI_Type_commit(absolute, ierr)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, ierr)
    call MPI_Type_free(absolute, ierr)
    if (rank == 0) print '(*(i0, :, 1x))', spread, gathered, total, strided, got, anywhere

    call MPI_Cart_create(MPI_COMM_WORLD, 1, [2], [.false.], .false., line, ierr)
    call MPI_Cart_rank(line, [1], found, ierr)
    call MPI_Comm_set_name(line, 'line  ', ierr)
    call MPI_Comm_get_name(line, name, length, ierr)
    call MPI_Barrier(line, ierr) ! [barrier]

    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, state, ierr)
    call MPI_Comm_set_attr(line, key, 123_MPI_ADDRESS_KIND, ierr)
    call MPI_Comm_get_attr(line, key, attribute, flag, ierr)
    call MPI_Comm_free_keyval(key, ierr)
    call MPI_Comm_create_errhandler(on_error, handler, ierr)
    call MPI_Comm_set_errhandler(line, handler, ierr)
    call MPI_Send(sent, 1, MPI_INTEGER, 99, 0, line, ierr)
    call MPI_Comm_set_errhandler(line, MPI_ERRORS_RETURN, ierr)
    call MPI_Send(sent, 1, MPI_INTEGER, 99, 0, line, ierr)
    flag = flag .and. ierr /= MPI_SUCCESS
    call MPI_Errhandler_free(handler, ierr)
    call MPI_Comm_free(line, ierr)
    time = MPI_Wtime()
    flag = flag .and. line == MPI_COMM_NULL .and. time >= 0 .and. time < 1d10
    if (rank == 0) print '(a, 3(1x, i0), 1x, l1)', name(1:length), found, attribute, errors, flag
    call MPI_Finalize(ierr)
  end subroutine
end module

#ifndef PLUGIN
program bindings
  use calls
  call run()
end program
#endif
