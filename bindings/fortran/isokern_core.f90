!> Start, stop and errors. Every subroutine of the interface takes an optional `status`. As with
!> Fortran's own `stat=`, a failure without it prints the message and stops the program.
module isokern_core
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: isokern_initialize, isokern_finalize, isokern_message
  public :: isokern_use_stream, isokern_release_memory
  ! For the families' modules.
  public :: c_name, conclude, fail, strlen

  include 'core.inc'

  interface
    integer(c_int) function c_initialize(threads) bind(c, name='isokern_initialize')
      import
      integer(c_int), value :: threads
    end function

    integer(c_int) function c_finalize() bind(c, name='isokern_finalize')
      import
    end function

    integer(c_int) function c_use_stream(stream) bind(c, name='isokern_use_stream')
      import
      type(c_ptr), value :: stream
    end function

    integer(c_int) function c_release_memory() bind(c, name='isokern_release_memory')
      import
    end function

    pure type(c_ptr) function c_message() bind(c, name='isokern_message')
      import
    end function

    subroutine c_set_message(text) bind(c, name='isokern_detail_set_message')
      import
      character(kind=c_char), intent(in) :: text(*)
    end subroutine

    pure integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> Starts Kokkos, unless the program has. Without `threads` the count is left to OpenMP.
  subroutine isokern_initialize(threads, status)
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: status
    integer(c_int) :: count

    count = 0
    if (present(threads)) count = threads
    call conclude(c_initialize(count), status)
  end subroutine

  !> Stops Kokkos, for good, if isokern_initialize started it. Destroy every handle first.
  subroutine isokern_finalize(status)
    integer, intent(out), optional :: status

    call conclude(c_finalize(), status)
  end subroutine

  !> As in C: this thread's later calls are put in order with a CUDA stream; c_null_ptr ends that.
  subroutine isokern_use_stream(stream, status)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: status

    call conclude(c_use_stream(stream), status)
  end subroutine

  !> Frees the temporary memory that calls keep.
  subroutine isokern_release_memory(status)
    integer, intent(out), optional :: status

    call conclude(c_release_memory(), status)
  end subroutine

  ! No function here has a result of deferred length: gfortran keeps that length in a static
  ! variable, which all threads share.

  pure integer function message_length()
    message_length = int(strlen(c_message()))
  end function

  !> Why this thread's latest failed call failed.
  function isokern_message() result(message)
    character(len=message_length()) :: message
    character(kind=c_char), pointer :: text(:)

    call c_f_pointer(c_message(), text, [len(message)])
    if (len(message) > 0) message = transfer(text, message)
  end function

  !> A backend's name for C; the fastest if there is none.
  function c_name(backend) result(name)
    character(len=*), intent(in), optional :: backend
    character(len=64) :: name

    name = c_null_char
    if (present(backend)) name = trim(backend(:min(len(backend), len(name) - 1)))//c_null_char
  end function

  !> Passes on the status of a C function.
  subroutine conclude(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status

    if (present(status)) then
      status = code
    else if (code /= isokern_ok) then
      write (error_unit, '(2a)') 'isokern: ', isokern_message()
      flush (error_unit)
      error stop 1
    end if
  end subroutine

  subroutine fail(code, message, status)
    integer, intent(in) :: code
    character(len=*), intent(in) :: message
    integer, intent(out), optional :: status

    call c_set_message(trim(message)//c_null_char)
    call conclude(int(code, c_int), status)
  end subroutine

end module isokern_core
