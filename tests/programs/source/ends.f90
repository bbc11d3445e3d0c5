subroutine outer(n) ! from outer
  interface
    subroutine inner()
    end subroutine
  end interface
  if (n > 0) then
    call inner()
  end if
  n = 0
END SUBROUTINE outer ! to outer
subroutine inner() ! from inner
  m = 1
end ! to inner
program ends
  n = 1
  call outer(n)
end program
