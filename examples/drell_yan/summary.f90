!> What a run found, and what its unweighting cost.
module summary
  use, intrinsic :: iso_fortran_env, only: int64
  use physics, only: dp
  implicit none
  private
  public :: add_time, print_summary

  type, public :: run_summary
    real(dp) :: cross_section = 0, error = 0
    integer(int64) :: stored = 0, kept = 0
    real(dp) :: seconds = 0          !< In weighing, selecting and storing events.
    real(dp) :: writing_seconds = 0  !< In writing the final file.
  end type

contains

  !> Adds the time since system_clock gave `start`.
  subroutine add_time(seconds, start)
    real(dp), intent(inout) :: seconds
    integer(int64), intent(in) :: start
    integer(int64) :: now, rate

    call system_clock(now, rate)
    seconds = seconds + real(now - start, dp)/rate
  end subroutine

  subroutine print_summary(run)
    type(run_summary), intent(in) :: run

    print '(a,es24.16)', 'cross_section_pb', run%cross_section, 'error_pb', run%error
    print '(a,1x,i0)', 'stored', run%stored, 'kept', run%kept
    print '(a,f12.6)', 'unweighting_seconds', run%seconds, 'writing_seconds', run%writing_seconds
  end subroutine

end module summary
