! Pairs among 41 points on a meridian, a quarter degree apart.
program pairs
  use isokern
  implicit none
  type(isokern_correlation) :: found
  integer :: k

  call isokern_initialize()
  call isokern_correlate(ra=[(10d0, k=0, 40)], dec=[(0.25d0*k, k=0, 40)], &
                         edges=[(0.25d0*k, k=0, 4)], result=found)
  print '(*(i0, 1x))', found%dd  ! Prints: 0 40 39 38
  call isokern_finalize()
end program
