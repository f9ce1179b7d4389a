program families_test
  use, intrinsic :: iso_c_binding
  use isokern
  implicit none

  call isokern_initialize(2)
  call correlates()
  call inverts_and_forms()
  call crosses_with_given_patches()
  call solves_mixed_sizes()
  call chains_several_events()
  call predicts()
  call chains()
  call isokern_finalize()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what

    if (.not. holds) error stop what
  end subroutine

  subroutine correlates()
    real(c_double), parameter :: ra(4) = [0, 1, 2, 3], dec(4) = 0, edges(3) = [0.5, 1.5, 3.5]
    type(isokern_correlation) :: found
    integer :: status

    call isokern_correlate(ra(:2), dec(:2), edges, found, ra, dec, weight=[2d0, 3d0], &
                           estimator=isokern_natural)
    call expect(all(found%dr == 3) .and. all(found%dd_w == [6, 0]), 'counts')
    call expect(all(found%omega == [1, -1]), 'omega')
    call isokern_correlate(ra, dec, edges(:2), found, ra, dec, jackknife=2)
    call expect(all(found%omega_err == 0), 'errors')
    call isokern_correlate(ra, dec(:2), edges, found, status=status)
    call expect(status == isokern_invalid_argument, 'lengths')
  end subroutine

  subroutine crosses_with_given_patches()
    real(c_double), parameter :: ra(4) = [0, 1, 2, 3], dec(4) = 0, edges(3) = [0.5, 1.5, 3.5]
    type(isokern_correlation) :: found, again
    real(c_double) :: table(2, 2)

    call isokern_correlate(ra(:2), dec(:2), edges, found, ra, dec, cross=isokern_points([3d0], [0d0]))
    call expect(all(found%dd == [0, 2]) .and. all(found%rd == [1, 2]), 'cross counts')
    table = reshape([3, 0, 2, 0], shape(table))
    call isokern_correlate(ra(:1), dec(:1), edges, found, cross=isokern_points(table(1, :), table(2, :)))
    call expect(all(found%dd == [0, 2]), 'cross sample with a stride')
    call isokern_correlate(ra, dec, edges(:2), found, ra, dec, jackknife=2)
    call expect(count(found%patch == 1) == 2 .and. count(found%patch == 2) == 2, 'patches')
    call isokern_correlate(ra, dec, edges(:2), again, ra, dec, patch=found%patch, &
                           random_patch=found%random_patch, covariance=.true.)
    call expect(all(again%covariance == 0) .and. size(again%omega_err) == 1, 'given patches')
  end subroutine

  subroutine solves_mixed_sizes()
    real(c_float) :: packed(5), sides(3), means(2)
    real(c_float), allocatable :: condition(:), logarithm(:), signs(:)
    type(isokern_matrix_status) :: statuses(2)
    integer, allocatable :: outcome(:)
    integer :: status

    packed = [16, 4, 6, 6, 25]
    sides = [32, 10, 31]
    call isokern_gaussian_forms([1., 1., 0.], packed, d=sides, mean_into=means, sizes=[1, 2], &
                                statuses=statuses)
    call expect(all(means == [2, 1]) .and. all(statuses%outcome == 0), 'forms of singles')
    call isokern_solve(packed, sides, outcome, positive_definite=.true., sizes=[1, 2])
    call expect(all(sides == [2, 1, 1]), 'solutions')
    call isokern_log_determinant(-packed, logarithm, signs, outcome, sizes=[1, 2])
    call expect(all(signs == [-1, 1]) .and. abs(logarithm(2) - log(64.)) < 1e-5, 'determinants')
    call isokern_cholesky(packed, outcome, sizes=[1, 2])
    call expect(all(packed == [4, 2, 3, 0, 4]), 'Cholesky factors')
    call isokern_invert(packed, outcome, condition=condition, method=isokern_kokkos_kernels, &
                        sizes=[1, 2])
    call expect(packed(1) == 0.25 .and. all(condition == [1, 4]), 'conditions')
    call isokern_invert(packed, outcome, sizes=[2, 2], status=status)
    call expect(status == isokern_invalid_argument, 'sizes that do not fit')
    call isokern_release_memory()
  end subroutine

  subroutine chains_several_events()
    type(isokern_pixel_entry), parameter :: digis(3) = isokern_pixel_entry(1, 40000, 7, 5)
    type(isokern_pixel_chain) :: chain
    type(isokern_pixel_results) :: found
    integer :: status

    call isokern_create(chain, duplicates=isokern_sum)
    call isokern_run(chain, digis, found, digis, digi_counts=[2, 0, 1], link_counts=[1, 1, 1])
    call expect(all(found%event_starts == [1, 2, 2, 3]) .and. all(found%charge == [10, 5]), 'events')
    call expect(all(found%keep .eqv. [.true., .false., .true.]), 'kept digis')
    call expect(all(found%box(:, 2) == [40000, 40000, 7, 7]), 'box')
    call expect(all(found%shares%cluster == [1, 2]), 'shares')
    call isokern_run(chain, digis, found, digi_counts=[2], status=status)
    call expect(status == isokern_invalid_argument, 'counts that do not add up')
    call isokern_destroy(chain)
  end subroutine

  subroutine inverts_and_forms()
    real(c_float) :: singles(2, 2, 2)
    real(c_double) :: doubles(2, 2, 1), ones(2, 1)
    real(c_double), allocatable :: mean(:), variance(:)
    integer, allocatable :: outcome(:)

    singles = reshape([0, 2, -8, 0, 1, 1, 1, 1], shape(singles))
    call isokern_invert(singles, outcome)
    call expect(all(outcome == [isokern_matrix_ok, isokern_matrix_singular]), 'outcomes')
    call expect(singles(2, 1, 1) == -0.125 .and. singles(1, 2, 1) == 0.5, 'inverse')
    doubles = reshape([1, 0, 0, 3], shape(doubles))
    ones = 1
    call isokern_gaussian_forms(ones, doubles, ones, 2*ones, [1d0], mean, variance, outcome)
    call expect(mean(1) == 1.5 .and. variance(1) == 0.25, 'forms')
    call isokern_invert(doubles, outcome, positive_definite=.true.)
    call expect(doubles(2, 2, 1) == 1d0/3, 'positive definite inverse')
    doubles = reshape([0, 0, 1, 1], shape(doubles))
    call isokern_gaussian_forms(ones, doubles, ones, ones, [1d0], mean, variance, outcome)
    call expect(outcome(1) == isokern_matrix_not_symmetric, 'triangles that differ')
    call isokern_gaussian_forms(ones, doubles, ones, ones, [1d0], mean, variance, outcome, &
                                triangle='upper')
    call expect(outcome(1) == isokern_matrix_ok .and. mean(1) == 1, 'upper triangle')
    doubles(1, 1, 1) = 4
    call isokern_invert(doubles, outcome, positive_definite=.true., triangle='lower')
    call expect(doubles(1, 1, 1) == 0.25 .and. doubles(1, 2, 1) == 0, 'lower triangle')
  end subroutine

  subroutine predicts()
    use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
    type(isokern_bank) :: bank
    type(isokern_prediction), allocatable :: found(:)
    type(isokern_fit), allocatable :: fits(:)
    integer :: status

    call isokern_create(bank, [isokern_model(), isokern_model(isokern_matern32, 3, 2, 1, 18)])
    call isokern_fits(bank, fits)
    call expect(size(fits) == 2 .and. all(fits%readings == 0), 'fits')
    call isokern_append(bank, [2], [5d0], [22d0], found)
    call expect(found(1)%mean == 18, 'forecast')
    call isokern_append(bank, [1, 1], [4d0, 5d0], [ieee_value(0d0, ieee_quiet_nan), 1d0])
    call isokern_predict(bank, [2, 1], [5d0, 5d0], found)
    call expect(all(found%mean == [21, 1]) .and. all(found%readings == 1), 'predictions')
    call isokern_predict(bank, [0], [5d0], found, status)
    call expect(status == isokern_invalid_argument, 'sensor 0')
    call isokern_clear(bank, [2])
    call isokern_predict(bank, [2, 1], [5d0, 5d0], found)
    call expect(all(found%readings == [0, 1]), 'clearing')
    call isokern_destroy(bank)
  end subroutine

  subroutine chains()
    type(isokern_axis), parameter :: axis = isokern_axis(pixels=5, origin=-2.5)
    integer(c_int64_t), parameter :: large = 4000000000_c_int64_t
    type(isokern_pixel_chain) :: chain
    type(isokern_pixel_results) :: found
    type(isokern_pixel_entry) :: digis(3)
    type(isokern_module) :: modules(2)
    integer :: k

    modules = [(isokern_module(k - 1, axis, axis, 0, [10*k, 0, 0], [0, 1, 0], [0, 0, 1], &
                               [1, 0, 0]), k=1, 2)]
    digis = [isokern_pixel_entry(1, 2, 3, 70), isokern_pixel_entry(2, 2, 4, large), &
             isokern_pixel_entry(0, 0, 0, 1)]
    call isokern_create(chain, modules, [isokern_layer_pair(0, 1, 100, -5, 5, 15)])
    call isokern_run(chain, digis, found, links=digis)
    call expect(all(found%of_digi == [1, 2, 0]) .and. found%charge(2) == large, 'clusters')
    call expect(all(found%position(:, 2) == [20, 0, 2]), 'hits')
    call expect(found%leaders(1)%particle1 == 70 .and. all(found%doublets(:, 1) == [1, 2]), 'pair')
    call isokern_destroy(chain)

    call isokern_create(chain)
    call isokern_run(chain, [(isokern_pixel_entry(3, k, 60000, 1), k=32767, 32768)], found)
    call expect(all(found%size == [2]) .and. all(found%module == [3]), 'rows past 2^15')
    call isokern_run(chain, digis(:0), found)
    call expect(size(found%module) == 0, 'an empty event')
    call isokern_destroy(chain)
  end subroutine

end program
