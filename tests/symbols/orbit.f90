module physics
contains
  subroutine advance(position) ! line: advance
    real :: position
    position = position + 1
  end subroutine
end module

program orbit ! line: orbit
  use physics
  real :: position = 0
  call advance(position)
end program
