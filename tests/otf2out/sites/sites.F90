! Each call of mark() is labelled with its line.
module halo
  implicit none
  interface
    subroutine mark(label) bind(c)
      use iso_c_binding
      integer(c_int), value :: label
    end subroutine
  end interface
contains
  subroutine exchange()
    call mark(__LINE__)
  end subroutine

  subroutine on_its_ends(); call mark(__LINE__)
    call mark(__LINE__); end subroutine
end module

program ocean
  use halo
  call exchange()
  call on_its_ends()
  call inner()
  call mark(__LINE__)
contains
  subroutine inner()
    call mark(__LINE__)
  end subroutine
end program
