!> A bank of Gaussian processes, one a sensor. Sensors count from 1.
module isokern_gp
  use, intrinsic :: iso_c_binding
  use isokern_core
  implicit none
  private
  public :: isokern_create, isokern_destroy, isokern_append, isokern_predict, isokern_clear
  public :: isokern_fits

  include 'gp.inc'

  !> A handle: copies refer to one bank, and only one of them is destroyed.
  type, public :: isokern_bank
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: dimensions = 1
    integer :: sensors = 0
  end type

  type, bind(c), public :: isokern_model
    integer(c_int32_t) :: kernel = isokern_rbf
    real(c_double) :: variance = 1, length = 1, noise = 0, mean = 0
  end type

  type, bind(c), public :: isokern_prediction
    real(c_double) :: mean, variance, log_likelihood
    integer(c_int32_t) :: readings, status
  end type

  type, bind(c), public :: isokern_fit
    real(c_double) :: log_likelihood
    integer(c_int32_t) :: readings, status
  end type

  interface
    integer(c_int) function c_fits(handle, fits) bind(c, name='isokern_bank_fits')
      import
      type(c_ptr), value :: handle
      type(isokern_fit), intent(out) :: fits(*)
    end function

    integer(c_int) function c_create(backend, sensors, models, dimensions, window, handle) &
      bind(c, name='isokern_bank_create')
      import
      character(kind=c_char), intent(in) :: backend(*)
      integer(c_int64_t), value :: sensors, window
      type(isokern_model), intent(in) :: models(*)
      integer(c_int), value :: dimensions
      type(c_ptr), intent(out) :: handle
    end function

    integer(c_int) function c_destroy(handle) bind(c, name='isokern_bank_destroy')
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function c_append(handle, count, sensors, inputs, values, forecasts) &
      bind(c, name='isokern_bank_append')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: count
      integer(c_int64_t), intent(in) :: sensors(*)
      real(c_double), intent(in) :: inputs(*), values(*)
      type(isokern_prediction), intent(out), optional :: forecasts(*)
    end function

    integer(c_int) function c_predict(handle, count, sensors, inputs, predictions) &
      bind(c, name='isokern_bank_predict')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: count
      integer(c_int64_t), intent(in) :: sensors(*)
      real(c_double), intent(in) :: inputs(*)
      type(isokern_prediction), intent(out) :: predictions(*)
    end function

    integer(c_int) function c_clear(handle, count, sensors) bind(c, name='isokern_bank_clear')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: count
      integer(c_int64_t), intent(in) :: sensors(*)
    end function
  end interface

  interface isokern_create
    module procedure create
  end interface
  interface isokern_destroy
    module procedure destroy
  end interface
  !> `inputs` holds the coordinates of one item after another.
  interface isokern_append
    module procedure append
  end interface
  interface isokern_predict
    module procedure predict
  end interface
  interface isokern_clear
    module procedure clear
  end interface

contains

  !> One empty sensor for each of `models`. With a `window`, each keeps only so many readings.
  subroutine create(bank, models, dimensions, window, backend, status)
    type(isokern_bank), intent(inout) :: bank
    type(isokern_model), intent(in) :: models(:)
    integer, intent(in), optional :: dimensions, window
    character(len=*), intent(in), optional :: backend
    integer, intent(out), optional :: status
    integer(c_int64_t) :: kept

    if (c_associated(bank%handle)) then
      call fail(isokern_invalid_argument, 'the bank exists; destroy it first', status)
      return
    end if
    bank = isokern_bank(sensors=size(models))
    if (present(dimensions)) bank%dimensions = dimensions
    kept = 0
    if (present(window)) kept = window
    call conclude(c_create(c_name(backend), size(models, kind=c_int64_t), models, bank%dimensions, &
                           kept, bank%handle), status)
  end subroutine

  subroutine destroy(bank, status)
    type(isokern_bank), intent(inout) :: bank
    integer, intent(out), optional :: status
    integer(c_int) :: code

    code = c_destroy(bank%handle)
    if (code == isokern_ok) bank%handle = c_null_ptr
    call conclude(code, status)
  end subroutine

  !> `forecasts` gets each reading's prediction from those before it.
  subroutine append(bank, sensors, inputs, values, forecasts, status)
    type(isokern_bank), intent(in) :: bank
    integer, intent(in) :: sensors(:)
    real(c_double), intent(in) :: inputs(:), values(:)
    type(isokern_prediction), allocatable, intent(out), optional :: forecasts(:)
    integer, intent(out), optional :: status
    type(isokern_prediction), allocatable :: found(:)

    if (refused(bank, sensors, size(inputs), size(values), status)) return
    if (present(forecasts)) allocate (found(size(sensors)))
    call conclude(c_append(bank%handle, size(sensors, kind=c_int64_t), sensors - 1_c_int64_t, &
                           inputs, values, found), status)
    if (present(forecasts)) call move_alloc(found, forecasts)
  end subroutine

  subroutine predict(bank, sensors, inputs, predictions, status)
    type(isokern_bank), intent(in) :: bank
    integer, intent(in) :: sensors(:)
    real(c_double), intent(in) :: inputs(:)
    type(isokern_prediction), allocatable, intent(out) :: predictions(:)
    integer, intent(out), optional :: status

    if (refused(bank, sensors, size(inputs), size(sensors), status)) return
    allocate (predictions(size(sensors)))
    call conclude(c_predict(bank%handle, size(sensors, kind=c_int64_t), sensors - 1_c_int64_t, &
                            inputs, predictions), status)
  end subroutine

  !> An entry for each sensor.
  subroutine isokern_fits(bank, fits, status)
    type(isokern_bank), intent(in) :: bank
    type(isokern_fit), allocatable, intent(out) :: fits(:)
    integer, intent(out), optional :: status

    allocate (fits(bank%sensors))
    call conclude(c_fits(bank%handle, fits), status)
  end subroutine

  !> Forgets all readings of `sensors`, and with them any failure.
  subroutine clear(bank, sensors, status)
    type(isokern_bank), intent(in) :: bank
    integer, intent(in) :: sensors(:)
    integer, intent(out), optional :: status

    if (refused(bank, sensors, size(sensors)*bank%dimensions, size(sensors), status)) return
    call conclude(c_clear(bank%handle, size(sensors, kind=c_int64_t), sensors - 1_c_int64_t), status)
  end subroutine

  logical function refused(bank, sensors, inputs, values, status)
    type(isokern_bank), intent(in) :: bank
    integer, intent(in) :: sensors(:), inputs, values
    integer, intent(out), optional :: status

    refused = .true.
    if (inputs /= size(sensors)*bank%dimensions .or. values /= size(sensors)) then
      call fail(isokern_invalid_argument, 'each sensor listed needs one input and one value', status)
    else if (any(sensors < 1 .or. sensors > bank%sensors)) then
      call fail(isokern_invalid_argument, 'sensors count from 1 to the number of models', status)
    else
      refused = .false.
    end if
  end function

end module isokern_gp
