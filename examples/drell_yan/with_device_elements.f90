!> As with_isokern, but a kernel computes the matrix elements, and they never leave the backend's
!> memory: momenta go to the device, and only the survivors come back. The sample is the same.
module with_device_elements
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  use isokern
  use physics
  use summary
  use with_isokern, only: store_survivors, keep_sample
  implicit none
  private
  public :: run_with_device_elements

  ! In matrix_elements.cpp.
  interface
    type(c_ptr) function kernel_create(backend, slots) bind(c)
      import
      character(kind=c_char), intent(in) :: backend(*)
      integer(c_int), value :: slots
    end function

    type(c_ptr) function kernel_compute(kernel, momenta, events) bind(c)
      import
      type(c_ptr), value :: kernel
      real(c_double), intent(in) :: momenta(*)
      integer(c_int), value :: events
    end function

    subroutine kernel_destroy(kernel) bind(c)
      import
      type(c_ptr), value :: kernel
    end subroutine
  end interface

contains

  !> Writes the momenta of each kept event to the unit `kept`.
  type(run_summary) function run_with_device_elements(trials, vector, backend, kept) result(run)
    integer(int64), intent(in) :: trials
    type(event_vector), intent(inout) :: vector
    character(len=*), intent(in) :: backend
    integer, intent(in) :: kept
    type(isokern_unweighter) :: unweighter
    type(isokern_survivors) :: survivors
    type(isokern_factor) :: elements
    type(c_ptr) :: kernel
    integer(int64) :: done, start
    integer :: events, stored

    call isokern_initialize()
    call isokern_create(unweighter, backend, seed=1_int64)
    kernel = kernel_create(backend//c_null_char, size(vector%jacobians))
    if (.not. c_associated(kernel)) error stop 'the kernel has no such backend'
    open (newunit=stored, status='scratch', form='unformatted')

    do done = 0, trials - 1, size(vector%jacobians)
      events = int(min(trials - done, size(vector%jacobians, kind=int64)))
      call fill_phase_space(vector, events)
      elements = isokern_on_device(kernel_compute(kernel, vector%momenta, events), events)
      call system_clock(start)
      call isokern_push(unweighter, events, elements, vector%jacobians, survivors, picobarns)
      call store_survivors(survivors, vector, stored, run)
      call add_time(run%seconds, start)
    end do
    call keep_sample(unweighter, stored, kept, run)

    close (stored)
    call kernel_destroy(kernel)
    call isokern_destroy(unweighter)
    call isokern_finalize()
  end function

end module with_device_elements
