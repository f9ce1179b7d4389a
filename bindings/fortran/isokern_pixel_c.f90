!> <isokern/c/pixel.h>, declared for Fortran. Programs use isokern_pixel.
module isokern_pixel_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: isokern_axis
    integer(c_int32_t) :: pixels = 65535, chip_pixels = 0, narrow_ends = 0
    real(c_double) :: pitch = 1, origin = 0, shift = 0, charge_width = 0
  end type

  type, bind(c) :: isokern_module
    integer(c_int32_t) :: layer = 0
    type(isokern_axis) :: rows = isokern_axis(), cols = isokern_axis()
    real(c_double) :: thickness = 0, centre(3) = 0
    real(c_double) :: u(3) = [1, 0, 0], v(3) = [0, 1, 0], w(3) = [0, 0, 1]
  end type

  type, bind(c) :: isokern_layer_pair
    integer(c_int32_t) :: inner, outer, max_diphi
    real(c_double) :: min_z, max_z, max_dr
  end type

  type, bind(c) :: isokern_leaders
    integer(c_int64_t) :: particle1, particle2
    integer(c_int32_t) :: n1, n2
  end type

  type, bind(c) :: isokern_share
    integer(c_int64_t) :: particle
    integer(c_int32_t) :: cluster, pixels
  end type

  type, bind(c) :: c_setup
    integer(c_int32_t) :: duplicates = 0, four_connected = 0
    integer(c_int64_t) :: min_charge_count = 0
    type(c_ptr) :: min_charge = c_null_ptr
    integer(c_int64_t) :: module_count = 0
    type(c_ptr) :: modules = c_null_ptr
    integer(c_int32_t) :: position = 0
    real(c_double) :: beam(3) = 0
    integer(c_int64_t) :: pair_count = 0
    type(c_ptr) :: pairs = c_null_ptr
    real(c_double) :: max_z0 = 12, min_radius = 43.89_c_double
    integer(c_int32_t) :: keep_on_device = 0
  end type

  !> Digis or links.
  type, bind(c) :: isokern_pixel_columns
    type(c_ptr) :: event_offsets, module, row, col, value
  end type

  type, bind(c) :: isokern_pixel_arrays
    integer(c_int64_t) :: faulty_digi
    type(c_ptr) :: keep, of_digi
    integer(c_int64_t) :: clusters
    type(c_ptr) :: event_offsets, module, size, charge, leaders
    integer(c_int64_t) :: hits
    type(c_ptr) :: hit_cluster, x, y, z, r, iphi
    integer(c_int64_t) :: doublets
    type(c_ptr) :: doublet_hits, box, local_x, local_y
    integer(c_int64_t) :: share_count
    type(c_ptr) :: shares, pair_offsets
    integer(c_int64_t) :: modules
    type(c_ptr) :: module_offsets, repeats
  end type

  interface
    integer(c_int) function c_create(backend, setup, handle) &
      bind(c, name='isokern_pixel_chain_create')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_setup), intent(in) :: setup
      type(c_ptr), intent(out) :: handle
    end function

    integer(c_int) function c_destroy(handle) bind(c, name='isokern_pixel_chain_destroy')
      import
      type(c_ptr), value :: handle
    end function

    integer(c_int) function c_run(handle, events, digis, links, results) &
      bind(c, name='isokern_pixel_chain_run')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: events
      type(isokern_pixel_columns), intent(in) :: digis
      type(isokern_pixel_columns), intent(in), optional :: links
      type(isokern_pixel_arrays), intent(out) :: results
    end function
  end interface

end module isokern_pixel_c
