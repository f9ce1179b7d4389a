module isokern_linalg_doubles
  use isokern_linalg_job
  implicit none
  integer, parameter :: wp = c_double, precision = isokern_float64
  include 'isokern_linalg_real.inc'
end module isokern_linalg_doubles

module isokern_linalg_singles
  use isokern_linalg_job
  implicit none
  integer, parameter :: wp = c_float, precision = isokern_float32
  include 'isokern_linalg_real.inc'
end module isokern_linalg_singles

!> Batched linear algebra in either precision; isokern_linalg_real.inc has the procedures.
!>
!> Matrices have the shape (n, n, count), and their vectors (n, count). With `sizes`, both are
!> packed one after another instead. The triangles of a positive definite input must agree, unless
!> `triangle` is 'lower' or 'upper', the one to read. Each call tells what became of each matrix:
!> in `outcome`, which it allocates, or in `statuses`, which may be on a GPU as the matrices may.
module isokern_linalg
  use isokern_linalg_c, only: isokern_matrix_status
  use isokern_linalg_constants
  use isokern_linalg_doubles
  use isokern_linalg_singles
  implicit none
end module isokern_linalg
