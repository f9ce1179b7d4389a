!> <isokern/c/unweight.h>, declared for Fortran. Programs use isokern_unweight.
module isokern_unweight_c
  use, intrinsic :: iso_c_binding
  use isokern_core, only: isokern_float32, isokern_float64
  implicit none

  include 'unweight.inc'

  type, bind(c) :: c_options
    integer(c_int32_t) :: rule = isokern_largest_weight, discard_sample = 0
    integer(c_int64_t) :: events = 0
    real(c_double) :: value = 0
    integer(c_int64_t) :: seed = 0
    integer(c_int32_t) :: allow_zero_seed = 1
  end type

  type, bind(c) :: c_factor
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: precision = isokern_float64, memory = isokern_host
  end type

  type, bind(c) :: c_survivors
    integer(c_int64_t) :: count
    type(c_ptr) :: index, weight
    integer(c_int64_t) :: first_index, invalid_index
    real(c_double) :: largest, threshold
    type(c_ptr) :: own_weight
  end type

  type, bind(c) :: c_sample
    integer(c_int64_t) :: count
    type(c_ptr) :: index, weight
    real(c_double) :: threshold
    integer(c_int64_t) :: overweights
    real(c_double) :: excess
  end type

  type, bind(c) :: isokern_weight_statistics
    integer(c_int64_t) :: trials, nonzero, negative
    real(c_double) :: largest, sum, sum_abs, sum_squares
    real(c_double) :: cross_section, error, efficiency, effective_size
  end type

  interface
    integer(c_int) function c_create(backend, options, handle) &
      bind(c, name='isokern_unweighter_create')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: handle
    end function

    integer(c_int) function c_destroy(handle) bind(c, name='isokern_unweighter_destroy')
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function c_push(handle, events, factors, factor_count, constant, survivors) &
      bind(c, name='isokern_unweighter_push')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: events
      type(c_factor), intent(in) :: factors(*)
      integer(c_int), value :: factor_count
      real(c_double), value :: constant
      type(c_survivors), intent(out) :: survivors
    end function

    integer(c_int) function c_skip_to(handle, index) bind(c, name='isokern_unweighter_skip_to')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: index
    end function

    integer(c_int) function c_merge(handle, other) bind(c, name='isokern_unweighter_merge')
      import
      type(c_ptr), value :: handle, other
    end function

    integer(c_int) function c_statistics(handle, statistics) &
      bind(c, name='isokern_unweighter_statistics')
      import
      type(c_ptr), value :: handle
      type(isokern_weight_statistics), intent(out) :: statistics
    end function

    integer(c_int) function c_finish(handle, sample) bind(c, name='isokern_unweighter_finish')
      import
      type(c_ptr), value :: handle
      type(c_sample), intent(out) :: sample
    end function
  end interface

end module isokern_unweight_c
