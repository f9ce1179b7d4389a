! Unweights as MadEvent does, with 1% of the weight allowed above the threshold.
program madevent
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use isokern
  implicit none
  type(isokern_unweighter) :: stream
  type(isokern_survivors) :: survivors
  type(isokern_sample) :: sample
  real(real64) :: elements(32), jacobians(32) = 1, momenta(0:3, 4, 32) = 0, p(0:3, 4)
  integer(int64) :: index, k
  integer :: vector, scratch

  call isokern_initialize()
  call isokern_create(stream, seed=1_int64, max_overweight=0.01_real64)
  open (newunit=scratch, status='scratch', form='unformatted')
  do vector = 0, 9999
    elements = [(modulo(37*(32*vector + k), 1000_int64) + 0.5_real64, k=1, 32)]  ! Your physics.

    ! In place of a call of unwgt for each event:
    call isokern_push(stream, 32, elements, jacobians, survivors)
    do k = 1, survivors%count
      write (scratch) survivors%index(k), momenta(:, :, survivors%slot(k))
    end do
  end do

  ! In place of store_events:
  call isokern_finish(stream, sample)
  rewind (scratch)
  do k = 1, sample%count
    do
      read (scratch) index, p
      if (index == sample%index(k)) exit
    end do
    ! Write the event p here, with the weight sample%weight(k).
  end do

  print '(f5.1)', sample%threshold  ! Prints: 900.0
  call isokern_destroy(stream)
  call isokern_finalize()
end program madevent
