!> Unweighting through the bridge. The sample is the same for every vector size and backend.
module with_isokern
  use, intrinsic :: iso_fortran_env, only: int64
  use isokern
  use physics
  use summary
  implicit none
  private
  public :: run_with_isokern, store_survivors, keep_sample

contains

  !> Writes the momenta of each kept event to the unit `kept`.
  type(run_summary) function run_with_isokern(trials, vector, backend, kept) result(run)
    integer(int64), intent(in) :: trials
    type(event_vector), intent(inout) :: vector
    character(len=*), intent(in) :: backend
    integer, intent(in) :: kept
    type(isokern_unweighter) :: unweighter
    type(isokern_survivors) :: survivors
    integer(int64) :: done, start
    integer :: events, stored

    call isokern_initialize()
    call isokern_create(unweighter, backend, seed=1_int64)
    open (newunit=stored, status='scratch', form='unformatted')

    do done = 0, trials - 1, size(vector%elements)
      events = int(min(trials - done, size(vector%elements, kind=int64)))
      call fill_vector(vector, events)
      call system_clock(start)
      call isokern_push(unweighter, events, vector%elements, vector%jacobians, survivors, picobarns)
      call store_survivors(survivors, vector, stored, run)
      call add_time(run%seconds, start)
    end do
    call keep_sample(unweighter, stored, kept, run)

    close (stored)
    call isokern_destroy(unweighter)
    call isokern_finalize()
  end function

  subroutine store_survivors(survivors, vector, stored, run)
    type(isokern_survivors), intent(in) :: survivors
    type(event_vector), intent(in) :: vector
    integer, intent(in) :: stored
    type(run_summary), intent(inout) :: run
    integer :: k

    do k = 1, survivors%count
      write (stored) survivors%index(k), vector%momenta(:, :, survivors%slot(k))
    end do
    run%stored = run%stored + survivors%count
  end subroutine

  !> Copies the survivors that are in the sample from the unit `stored` to the unit `kept`.
  subroutine keep_sample(unweighter, stored, kept, run)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: stored, kept
    type(run_summary), intent(inout) :: run
    type(isokern_sample) :: sample
    type(isokern_weight_statistics) :: statistics
    integer(int64) :: k, index, start
    real(dp) :: p(0:3, 4)

    call system_clock(start)
    call isokern_finish(unweighter, sample)
    rewind (stored)
    do k = 1, sample%count
      do
        read (stored) index, p
        if (index == sample%index(k)) exit
      end do
      write (kept) p
    end do
    call isokern_statistics(unweighter, statistics)
    run%kept = sample%count
    run%cross_section = statistics%cross_section
    run%error = statistics%error
    call add_time(run%seconds, start)
  end subroutine

end module with_isokern
