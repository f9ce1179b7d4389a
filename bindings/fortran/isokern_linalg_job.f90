!> What the calls of isokern_linalg share: the description of a batch, and its statuses.
module isokern_linalg_job
  use isokern_core
  use isokern_linalg_c
  use isokern_linalg_constants
  implicit none

  type :: matrix_job
    type(c_batch) :: batch
    integer(c_int) :: structure = isokern_general
    integer(c_int64_t) :: rows = 0
    type(c_ptr) :: statuses = c_null_ptr
    type(isokern_matrix_status), allocatable :: own_statuses(:)
  end type

contains

  !> Describes matrices of these `extents`. Fails, and is false, if the arguments do not fit.
  logical function begin(job, extents, precision, has_outcome, status, positive_definite, &
                         triangle, sizes, statuses) result(valid)
    type(matrix_job), intent(out), target :: job
    integer(c_int64_t), intent(in) :: extents(:)
    integer, intent(in) :: precision
    logical, intent(in) :: has_outcome
    integer, intent(out), optional :: status
    logical, intent(in), optional :: positive_definite
    character(len=*), intent(in), optional :: triangle
    integer(c_int32_t), intent(in), contiguous, target, optional :: sizes(:)
    type(isokern_matrix_status), contiguous, target, optional :: statuses(:)
    character(len=200) :: fault

    fault = ''
    job%batch%precision = precision
    if (present(sizes)) then
      job%batch%count = size(sizes)
      if (size(sizes) > 0) job%batch%sizes = c_loc(sizes)
      job%rows = sum(int(sizes, c_int64_t))
      if (product(extents) /= sum(int(sizes, c_int64_t)**2)) then
        fault = 'the matrices do not have the entries that sizes says'
      end if
    else if (size(extents) /= 2 .and. size(extents) /= 3) then
      fault = 'the matrices need the shape (n, n, count), or else sizes'
    else
      job%batch%count = product(extents(3:))
      job%batch%size = int(extents(1))
      job%rows = extents(1)*job%batch%count
      if (extents(1) /= extents(2)) fault = 'the matrices are not square'
    end if
    if (present(positive_definite)) then
      if (positive_definite) job%structure = isokern_positive_definite
    end if
    if (present(triangle)) then
      select case (triangle)
      case ('both')
      case ('lower')
        job%batch%layout = isokern_lower_triangle
      case ('upper')
        job%batch%layout = isokern_upper_triangle
      case default
        fault = "triangle is '"//triangle//"', expected 'both', 'lower' or 'upper'"
      end select
    end if
    if (has_outcome .eqv. present(statuses)) then
      fault = 'give either outcome or statuses'
    else if (has_outcome) then
      allocate (job%own_statuses(job%batch%count), source=isokern_matrix_status(0, 0))
      if (job%batch%count > 0) job%statuses = c_loc(job%own_statuses)
    else if (size(statuses) /= job%batch%count) then
      fault = 'statuses needs an entry for each matrix'
    else if (job%batch%count > 0) then
      job%statuses = c_loc(statuses)
    end if
    valid = fault == ''
    if (.not. valid) call fail(isokern_invalid_argument, fault, status)
  end function

  !> Whether an array of these `extents` has `width` vectors, by default one, for each matrix.
  pure logical function holds_vectors(job, extents, width)
    type(matrix_job), intent(in) :: job
    integer(c_int64_t), intent(in) :: extents(:)
    integer(c_int64_t), intent(in), optional :: width

    if (present(width)) then
      holds_vectors = product(extents) == job%rows*width
    else
      holds_vectors = product(extents) == job%rows
    end if
    if (job%batch%size > 0 .and. size(extents) > 1) then
      holds_vectors = holds_vectors .and. extents(1) == job%batch%size
    end if
  end function

  subroutine finish(job, code, status, outcome)
    type(matrix_job), intent(in), target :: job
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    integer, allocatable, intent(out), optional :: outcome(:)

    call conclude(code, status)
    if (present(outcome)) outcome = job%own_statuses%outcome
  end subroutine

end module isokern_linalg_job
