! The procedures of isokern_linalg for one kind of real, `wp`, whose code in C is `precision`.
  private
  public :: isokern_invert, isokern_solve, isokern_cholesky, isokern_log_determinant
  public :: isokern_gaussian_forms

  interface isokern_invert
    module procedure invert
  end interface
  interface isokern_solve
    module procedure solve
  end interface
  interface isokern_cholesky
    module procedure cholesky
  end interface
  interface isokern_log_determinant
    module procedure log_determinant
  end interface
  interface isokern_gaussian_forms
    module procedure gaussian_forms
  end interface

contains

  !> Null for an array that is absent or empty.
  type(c_ptr) function address(values)
    real(wp), intent(in), contiguous, target, optional :: values(..)

    address = c_null_ptr
    if (present(values)) then
      if (size(values, kind=c_int64_t) > 0) address = c_loc(values)
    end if
  end function

  !> Whether `values`, if present, have a vector for each matrix.
  logical function fit(job, values)
    type(matrix_job), intent(in) :: job
    real(wp), intent(in), optional :: values(..)

    fit = .true.
    if (present(values)) fit = holds_vectors(job, shape(values, c_int64_t))
  end function

  !> Replaces each matrix by its inverse; by NaN if it fails.
  subroutine invert(matrices, outcome, positive_definite, backend, status, triangle, condition, &
                    method, sizes, statuses)
    real(wp), intent(inout), contiguous, target :: matrices(..)
    integer, allocatable, intent(out), optional :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    real(wp), allocatable, intent(out), target, optional :: condition(:)
    integer, intent(in), optional :: method
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    type(matrix_job), target :: job
    type(c_ptr) :: estimates

    if (.not. begin(job, shape(matrices, c_int64_t), precision, present(outcome), status, &
                    positive_definite, triangle, sizes, statuses)) return
    if (present(method)) job%batch%method = method
    estimates = c_null_ptr
    if (present(condition)) then
      allocate (condition(job%batch%count))
      estimates = address(condition)
    end if
    call finish(job, c_invert(c_name(backend), job%batch, job%structure, address(matrices), &
                              address(matrices), job%statuses, estimates), &
                status, outcome)
  end subroutine

  !> Replaces `right_sides` by the solutions. Each matrix has a vector, or else `columns` of them.
  subroutine solve(matrices, right_sides, outcome, positive_definite, backend, status, triangle, &
                   columns, sizes, statuses)
    real(wp), intent(in), contiguous, target :: matrices(..)
    real(wp), intent(inout), contiguous, target :: right_sides(..)
    integer, allocatable, intent(out), optional :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer, intent(in), optional :: columns
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    type(matrix_job), target :: job
    integer(c_int64_t) :: width

    if (.not. begin(job, shape(matrices, c_int64_t), precision, present(outcome), status, &
                    positive_definite, triangle, sizes, statuses)) return
    width = 1
    if (rank(right_sides) == rank(matrices) .and. .not. present(sizes)) width = size(right_sides, 2)
    if (present(columns)) width = columns
    if (.not. holds_vectors(job, shape(right_sides, c_int64_t), width)) then
      call fail(isokern_invalid_argument, 'the shapes of the matrices and right_sides disagree', status)
      return
    end if
    call finish(job, c_solve(c_name(backend), job%batch, job%structure, address(matrices), width, &
                             address(right_sides), address(right_sides), job%statuses), &
                status, outcome)
  end subroutine

  !> Replaces each positive definite matrix by the lower triangle L of L L'.
  subroutine cholesky(matrices, outcome, backend, status, triangle, sizes, statuses)
    real(wp), intent(inout), contiguous, target :: matrices(..)
    integer, allocatable, intent(out), optional :: outcome(:)
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    type(matrix_job), target :: job

    if (.not. begin(job, shape(matrices, c_int64_t), precision, present(outcome), status, .true., &
                    triangle, sizes, statuses)) return
    call finish(job, c_cholesky(c_name(backend), job%batch, address(matrices), address(matrices), &
                                job%statuses), status, outcome)
  end subroutine

  !> The logarithm of each |determinant|, and its sign.
  subroutine log_determinant(matrices, log_magnitude, sign, outcome, positive_definite, backend, &
                             status, triangle, sizes, statuses)
    real(wp), intent(in), contiguous, target :: matrices(..)
    real(wp), allocatable, intent(out), target :: log_magnitude(:), sign(:)
    integer, allocatable, intent(out), optional :: outcome(:)
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    type(matrix_job), target :: job

    if (.not. begin(job, shape(matrices, c_int64_t), precision, present(outcome), status, &
                    positive_definite, triangle, sizes, statuses)) return
    allocate (log_magnitude(job%batch%count), sign(job%batch%count))
    call finish(job, c_log_determinant(c_name(backend), job%batch, job%structure, &
                                       address(matrices), address(log_magnitude), address(sign), &
                                       job%statuses), status, outcome)
  end subroutine

  !> mean = a' (b + diag c)^-1 d and variance = e - a' (b + diag c)^-1 a. A term that is left out is
  !> zero. `mean_into` and `variance_into` take the results in arrays that exist, as on a GPU.
  subroutine gaussian_forms(a, b, c, d, e, mean, variance, outcome, backend, status, triangle, &
                            sizes, statuses, mean_into, variance_into)
    real(wp), intent(in), contiguous, target :: a(..), b(..)
    real(wp), intent(in), contiguous, target, optional :: c(..), d(..), e(:)
    real(wp), allocatable, intent(out), target, optional :: mean(:), variance(:)
    integer, allocatable, intent(out), optional :: outcome(:)
    character(len=*), intent(in), optional :: backend, triangle
    integer, intent(out), optional :: status
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    real(wp), contiguous, target, optional :: mean_into(:), variance_into(:)
    type(matrix_job), target :: job
    type(c_ptr) :: means, variances
    logical :: valid

    if (.not. begin(job, shape(b, c_int64_t), precision, present(outcome), status, .true., &
                    triangle, sizes, statuses)) return
    valid = all([fit(job, a), fit(job, c), fit(job, d)])
    if (present(e)) valid = valid .and. size(e) == job%batch%count
    if (.not. valid) then
      call fail(isokern_invalid_argument, 'the shapes of a, b, c, d and e disagree', status)
      return
    end if
    call place(mean, mean_into, means)
    call place(variance, variance_into, variances)
    if (.not. valid) then
      call fail(isokern_invalid_argument, 'mean_into and variance_into need an entry for each '// &
                'matrix, and take the place of mean and variance', status)
      return
    end if
    call finish(job, c_forms(c_name(backend), job%batch, address(a), address(b), address(c), &
                             address(d), address(e), means, variances, job%statuses), &
                status, outcome)

  contains

    subroutine place(new, existing, start)
      real(wp), allocatable, intent(inout), target, optional :: new(:)
      real(wp), contiguous, target, optional :: existing(:)
      type(c_ptr), intent(out) :: start

      start = c_null_ptr
      if (present(existing)) then
        valid = valid .and. size(existing) == job%batch%count .and. .not. present(new)
        start = address(existing)
      else if (present(new)) then
        allocate (new(job%batch%count))
        start = address(new)
      end if
    end subroutine
  end subroutine
