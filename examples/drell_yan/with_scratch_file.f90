!> The same job in plain Fortran, for comparison: hit or miss against the largest weight so far,
!> then again against the final one. The sample changes with the vector size.
module with_scratch_file
  use, intrinsic :: iso_fortran_env, only: int64
  use event_file
  use physics
  use summary
  implicit none
  private
  public :: run_with_scratch_file, thin_scratch_file

contains

  !> Writes the momenta of each kept event to the unit `kept`. The scratch file has whole Les Houches
  !> events if `as_text`, as MadEvent's does, and else a binary weight and momenta for each.
  type(run_summary) function run_with_scratch_file(trials, vector, as_text, kept) result(run)
    integer(int64), intent(in) :: trials
    type(event_vector), intent(inout) :: vector
    logical, intent(in) :: as_text
    integer, intent(in) :: kept
    real(dp), allocatable :: weights(:), draws(:)
    real(dp) :: largest, total, squares
    integer(int64) :: done, start
    integer :: events, slot, stored

    allocate (weights, draws, mold=vector%elements)
    open (newunit=stored, status='scratch', form=merge('formatted  ', 'unformatted', as_text))
    largest = 0
    total = 0
    squares = 0

    do done = 0, trials - 1, size(vector%elements)
      events = int(min(trials - done, size(vector%elements, kind=int64)))
      call fill_vector(vector, events)
      call system_clock(start)
      do slot = 1, events
        weights(slot) = vector%elements(slot)*vector%jacobians(slot)*picobarns
        largest = max(largest, weights(slot))
        total = total + weights(slot)
        squares = squares + weights(slot)**2
      end do
      call random_number(draws(:events))
      do slot = 1, events
        if (weights(slot) <= draws(slot)*largest) cycle
        if (as_text) then
          call write_event(stored, largest, vector%momenta(:, :, slot))
        else
          write (stored) largest, vector%momenta(:, :, slot)
        end if
        run%stored = run%stored + 1
      end do
      call add_time(run%seconds, start)
    end do

    call system_clock(start)
    call thin_scratch_file(stored, as_text, largest, kept, run)
    run%cross_section = total/trials
    run%error = sqrt((squares/trials - run%cross_section**2)/(trials - 1))
    call add_time(run%seconds, start)
    close (stored)
  end function

  !> The second stage: hit or miss of the weights and momenta on the unit `stored`.
  subroutine thin_scratch_file(stored, as_text, largest, kept, run)
    integer, intent(in) :: stored, kept
    logical, intent(in) :: as_text
    real(dp), intent(in) :: largest
    type(run_summary), intent(inout) :: run
    real(dp) :: weight, draw, p(0:3, 4)
    integer(int64) :: k

    rewind (stored)
    do k = 1, run%stored
      if (as_text) then
        call read_event(stored, weight, p)
      else
        read (stored) weight, p
      end if
      call random_number(draw)
      if (weight <= draw*largest) cycle
      write (kept) p
      run%kept = run%kept + 1
    end do
  end subroutine

end module with_scratch_file
