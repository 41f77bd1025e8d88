module fields
contains
  subroutine relax(x)
    real :: x
    x = x / 3
  end subroutine
end module

program demo
  use fields
  real :: x = 1
  call relax(x)
end program
