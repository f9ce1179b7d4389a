!> <isokern/c/linalg.h>, declared for Fortran. Programs use isokern_linalg.
module isokern_linalg_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_batch
    integer(c_int64_t) :: count = 0
    integer(c_int32_t) :: size = 0, precision = 0, layout = 0
    type(c_ptr) :: sizes = c_null_ptr
    integer(c_int32_t) :: method = 0
  end type

  type, bind(c) :: isokern_matrix_status
    integer(c_int32_t) :: outcome, step
  end type

  interface
    integer(c_int) function c_invert(backend, batch, structure, matrices, inverses, statuses, &
                                     condition) bind(c, name='isokern_invert')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      integer(c_int), value :: structure
      type(c_ptr), value :: matrices, inverses, statuses, condition
    end function

    integer(c_int) function c_solve(backend, batch, structure, matrices, columns, right_sides, &
                                    solutions, statuses) bind(c, name='isokern_solve')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      integer(c_int), value :: structure
      integer(c_int64_t), value :: columns
      type(c_ptr), value :: matrices, right_sides, solutions, statuses
    end function

    integer(c_int) function c_cholesky(backend, batch, matrices, lower, statuses) &
      bind(c, name='isokern_cholesky')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      type(c_ptr), value :: matrices, lower, statuses
    end function

    integer(c_int) function c_log_determinant(backend, batch, structure, matrices, log_magnitude, &
                                              sign, statuses) bind(c, name='isokern_log_determinant')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      integer(c_int), value :: structure
      type(c_ptr), value :: matrices, log_magnitude, sign, statuses
    end function

    integer(c_int) function c_forms(backend, batch, a, b, c, d, e, mean, variance, statuses) &
      bind(c, name='isokern_gaussian_forms')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      type(c_ptr), value :: a, b, c, d, e, mean, variance, statuses
    end function
  end interface

end module isokern_linalg_c

module isokern_linalg_constants
  implicit none
  include 'linalg.inc'
end module isokern_linalg_constants
