!> The calls of a Fortran program, on arrays that the benchmark owns.

subroutine fortran_invert(on_gpu, n, count, matrices, statuses) bind(c)
  use, intrinsic :: iso_c_binding
  use isokern
  implicit none
  integer(c_int), value :: on_gpu, n, count
  real(c_double) :: matrices(n, n, count)
  type(isokern_matrix_status) :: statuses(count)

  call isokern_invert(matrices, statuses=statuses, backend=merge('cuda  ', 'serial', on_gpu /= 0))
end subroutine

subroutine fortran_forms(on_gpu, n, count, a, b, mean, variance, statuses) bind(c)
  use, intrinsic :: iso_c_binding
  use isokern
  implicit none
  integer(c_int), value :: on_gpu, n, count
  real(c_double) :: a(n, count), b(n, n, count), mean(count), variance(count)
  type(isokern_matrix_status) :: statuses(count)

  call isokern_gaussian_forms(a, b, d=a, mean_into=mean, variance_into=variance, &
                              statuses=statuses, backend=merge('cuda  ', 'serial', on_gpu /= 0))
end subroutine
