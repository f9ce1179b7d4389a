!> A small event generator that works as MadEvent does, a vector of events at a time.
program drell_yan
  use, intrinsic :: iso_fortran_env, only: int64, error_unit
  use event_file
  use physics
  use summary
  use with_device_elements
  use with_isokern
  use with_scratch_file
  use with_second_stage
  implicit none
  type(event_vector) :: vector
  type(run_summary) :: run
  integer(int64) :: trials, slots, start
  integer :: kept
  character(len=:), allocatable :: method

  if (command_argument_count() < 3 .or. command_argument_count() > 4) call usage()
  trials = count_argument(1, 2_int64, huge(trials))
  slots = count_argument(2, 1_int64, 2_int64**20)
  allocate (vector%momenta(0:3, 4, slots), vector%elements(slots), vector%jacobians(slots))
  open (newunit=kept, status='scratch', form='unformatted')
  call seed_generator()

  method = argument(3)
  if (method == 'plain' .or. method == 'plain-text') then
    run = run_with_scratch_file(trials, vector, method == 'plain-text', kept)
  else if (method == 'two-stage') then
    run = run_with_second_stage(trials, vector, kept)
  else if (index(method, 'device-') == 1) then
    run = run_with_device_elements(trials, vector, method(len('device-') + 1:), kept)
  else
    run = run_with_isokern(trials, vector, method, kept)
  end if
  if (command_argument_count() == 4) then
    call system_clock(start)
    call write_events(argument(4), run, kept)
    call add_time(run%writing_seconds, start)
  end if
  call print_summary(run)
  deallocate (vector%momenta, vector%elements, vector%jacobians, method)

contains

  function argument(position)
    integer, intent(in) :: position
    character(len=:), allocatable :: argument
    integer :: length

    call get_command_argument(position, length=length)
    allocate (character(len=length) :: argument)
    call get_command_argument(position, argument)
  end function

  integer(int64) function count_argument(position, least, most) result(value)
    integer, intent(in) :: position
    integer(int64), intent(in) :: least, most
    character(len=:), allocatable :: text
    integer :: failure

    text = argument(position)
    if (verify(text, '0123456789') /= 0) call usage()
    read (text, *, iostat=failure) value
    if (failure /= 0) call usage()
    if (value < least .or. value > most) call usage()
  end function

  subroutine usage()
    write (error_unit, '(a)') &
      'usage: drell_yan TRIALS VECTOR METHOD [OUT.lhe]', &
      'TRIALS is at least 2; VECTOR, the number of events made at a time, is 1 to 1048576.', &
      'METHOD is a backend (serial, openmp or cuda), device-BACKEND, two-stage, plain or plain-text.'
    flush (error_unit)
    stop 2
  end subroutine

end program drell_yan
