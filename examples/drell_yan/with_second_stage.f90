!> The bridge as a first stage only, for a generator that keeps its scratch file and its own second
!> stage, as MadEvent does. The sample changes with the vector size.
module with_second_stage
  use, intrinsic :: iso_fortran_env, only: int64
  use isokern
  use physics
  use summary
  use with_scratch_file, only: thin_scratch_file
  implicit none
  private
  public :: run_with_second_stage

contains

  !> Writes the momenta of each kept event to the unit `kept`.
  type(run_summary) function run_with_second_stage(trials, vector, kept) result(run)
    integer(int64), intent(in) :: trials
    type(event_vector), intent(inout) :: vector
    integer, intent(in) :: kept
    type(isokern_unweighter) :: first_stage
    type(isokern_survivors) :: survivors
    type(isokern_weight_statistics) :: totals
    integer(int64) :: done, start
    integer :: events, k, scratch

    call isokern_initialize()
    call isokern_create(first_stage, seed=2_int64, keep_sample=.false.)
    open (newunit=scratch, status='scratch', form='unformatted')

    do done = 0, trials - 1, size(vector%elements)
      events = int(min(trials - done, size(vector%elements, kind=int64)))
      call fill_vector(vector, events)
      call system_clock(start)
      call isokern_push(first_stage, events, vector%elements, vector%jacobians, survivors, &
                        picobarns)
      ! A survivor also stands for the events that were cut, and survivors%weight allows for that.
      do k = 1, survivors%count
        write (scratch) survivors%weight(k), vector%momenta(:, :, survivors%slot(k))
      end do
      run%stored = run%stored + survivors%count
      call add_time(run%seconds, start)
    end do

    call system_clock(start)
    call isokern_statistics(first_stage, totals)
    call thin_scratch_file(scratch, .false., totals%largest, kept, run)
    run%cross_section = totals%cross_section
    run%error = totals%error
    call add_time(run%seconds, start)

    close (scratch)
    call isokern_destroy(first_stage)
    call isokern_finalize()
  end function

end module with_second_stage
