!> Batched inverses and Gaussian forms. The last index counts the matrices. The triangles of a
!> positive definite input must agree, unless `triangle` is 'lower' or 'upper', the one to read.
module isokern_linalg
  use, intrinsic :: iso_c_binding
  use isokern_core
  implicit none
  private
  public :: isokern_invert, isokern_gaussian_forms

  integer, parameter, public :: isokern_matrix_ok = 0, isokern_matrix_nearly_singular = 1, &
                                isokern_matrix_singular = 2, &
                                isokern_matrix_not_positive_definite = 3, &
                                isokern_matrix_not_finite = 4, isokern_matrix_not_symmetric = 5, &
                                isokern_matrix_unstable = 6

  type, bind(c) :: c_batch
    integer(c_int64_t) :: count
    integer(c_int32_t) :: size, precision, layout = 0
    type(c_ptr) :: sizes = c_null_ptr
  end type

  interface
    integer(c_int) function c_invert(backend, batch, structure, matrices, inverses, statuses, &
                                     condition) bind(c, name='isokern_invert')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      integer(c_int), value :: structure
      type(*), intent(in) :: matrices(*)
      type(*) :: inverses(*)
      integer(c_int32_t), intent(out) :: statuses(*)
      type(*), optional :: condition(*)
    end function

    integer(c_int) function c_forms(backend, batch, a, b, c, d, e, mean, variance, statuses) &
      bind(c, name='isokern_gaussian_forms')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_batch), intent(in) :: batch
      type(*), intent(in) :: a(*), b(*), c(*), d(*), e(*)
      type(*) :: mean(*), variance(*)
      integer(c_int32_t), intent(out) :: statuses(*)
    end function
  end interface

  !> Replaces each matrix by its inverse; by NaN if its `outcome` is a failure.
  interface isokern_invert
    module procedure invert_doubles, invert_singles
  end interface
  !> mean = a' (b + diag c)^-1 d and variance = e - a' (b + diag c)^-1 a.
  interface isokern_gaussian_forms
    module procedure forms_of_doubles
  end interface

contains

  !> The C interface's code for column-major matrices held in `triangle`; false if there is none.
  logical function find_layout(triangle, layout, status) result(found)
    character(len=*), intent(in), optional :: triangle
    integer(c_int32_t), intent(out) :: layout
    integer, intent(out), optional :: status

    found = .true.
    layout = 0
    if (.not. present(triangle)) return
    select case (triangle)
    case ('both')
    case ('lower')
      layout = 16
    case ('upper')
      layout = 32
    case default
      found = .false.
      call fail(isokern_invalid_argument, &
                "triangle is '"//triangle//"', expected 'both', 'lower' or 'upper'", status)
    end select
  end function

  subroutine invert_doubles(matrices, outcome, positive_definite, backend, status, triangle)
    real(c_double), intent(inout), contiguous :: matrices(:, :, :)
    integer, allocatable, intent(out) :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status

    call invert(matrices, shape(matrices), 0, outcome, positive_definite, backend, status, triangle)
  end subroutine

  subroutine invert_singles(matrices, outcome, positive_definite, backend, status, triangle)
    real(c_float), intent(inout), contiguous :: matrices(:, :, :)
    integer, allocatable, intent(out) :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status

    call invert(matrices, shape(matrices), 1, outcome, positive_definite, backend, status, triangle)
  end subroutine

  subroutine invert(matrices, extents, precision, outcome, positive_definite, backend, status, triangle)
    type(*) :: matrices(*)
    integer, intent(in) :: extents(3), precision
    integer, allocatable, intent(out) :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer(c_int32_t), allocatable :: statuses(:, :)
    integer(c_int) :: structure
    integer(c_int32_t) :: layout

    if (extents(1) /= extents(2)) then
      call fail(isokern_invalid_argument, 'the matrices are not square', status)
      return
    end if
    if (.not. find_layout(triangle, layout, status)) return
    structure = 0
    if (present(positive_definite)) structure = merge(1, 0, positive_definite)
    allocate (statuses(2, extents(3)), source=0)
    call conclude(c_invert(c_name(backend), c_batch(extents(3), extents(1), precision, layout), &
                           structure, matrices, matrices, statuses), status)
    outcome = statuses(1, :)
  end subroutine

  subroutine forms_of_doubles(a, b, c, d, e, mean, variance, outcome, backend, status, triangle)
    real(c_double), intent(in), contiguous :: a(:, :), b(:, :, :), c(:, :), d(:, :), e(:)
    real(c_double), allocatable, intent(out) :: mean(:), variance(:)
    integer, allocatable, intent(out) :: outcome(:)
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer(c_int32_t), allocatable :: statuses(:, :)
    integer :: n, count
    integer(c_int32_t) :: layout

    n = size(a, 1)
    count = size(a, 2)
    if (any([shape(b), shape(c), shape(d), size(e)] /= [n, n, count, n, count, n, count, count])) then
      call fail(isokern_invalid_argument, 'the shapes of a, b, c, d and e disagree', status)
      return
    end if
    if (.not. find_layout(triangle, layout, status)) return
    allocate (mean(count), variance(count))
    allocate (statuses(2, count), source=0)
    call conclude(c_forms(c_name(backend), c_batch(count, n, 0, layout), a, b, c, d, e, mean, &
                          variance, statuses), status)
    outcome = statuses(1, :)
  end subroutine

end module isokern_linalg
