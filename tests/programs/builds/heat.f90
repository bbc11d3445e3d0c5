! Module, internal and external procedures, and an OpenMP loop.
module heat
    implicit none
contains
    real function flux(cell)
        integer, intent(in) :: cell
        real, volatile :: value

        value = cell
        flux = value
    end function

    subroutine advance(total)
        real, intent(inout) :: total
        integer :: cell

        !$omp parallel do num_threads(3) reduction(+:total)
        do cell = 1, 100
            total = total + flux(cell)
        end do
    end subroutine
end module

subroutine show(total)
    real, intent(in) :: total

    print '(i0)', nint(total)
end subroutine

program rod
    use heat
    implicit none
    real :: total = 0
    integer :: step

    do step = 1, 4
        call tick
    end do
    call show(total)
contains
    subroutine tick
        call advance(total)
    end subroutine
end program
