!> The pixel chain, an event at a time. Modules, digis, clusters and hits count from 1; rows,
!> columns and layers keep the detector's own numbers, from 0.
module isokern_pixel
  use isokern_core
  use isokern_pixel_c
  implicit none
  private
  public :: isokern_create, isokern_destroy, isokern_run
  public :: isokern_axis, isokern_module, isokern_layer_pair, isokern_leaders

  integer, parameter, public :: isokern_drop_all = 0, isokern_keep_first = 1, &
                                isokern_keep_last = 2, isokern_sum = 3, isokern_max = 4
  integer, parameter, public :: isokern_centroid = 0, isokern_edge = 1

  !> A handle: copies refer to one chain, and only one of them is destroyed.
  type, public :: isokern_pixel_chain
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> A digi with its charge, or a link with its particle. Module 0 marks a digi invalid.
  type, public :: isokern_pixel_entry
    integer :: module, row, col
    integer(c_int64_t) :: value
  end type

  type, public :: isokern_pixel_results
    integer :: faulty_digi = 0                   !< The first that is outside its module, or 0.
    integer, allocatable :: of_digi(:)           !< Each digi's cluster, or 0.
    integer, allocatable :: module(:), size(:)   !< For each cluster.
    integer(c_int64_t), allocatable :: charge(:)
    type(isokern_leaders), allocatable :: leaders(:)
    integer, allocatable :: hit_cluster(:)
    real(c_float), allocatable :: position(:, :) !< x, y and z of each hit.
    integer, allocatable :: doublets(:, :)       !< The inner and the outer hit of each.
  end type

  type :: columns
    integer(c_int64_t) :: offsets(2)
    integer(c_int32_t), allocatable :: module(:), charge(:)
    integer(c_int16_t), allocatable :: row(:), col(:)
    integer(c_int64_t), allocatable :: particle(:)
  end type

  interface isokern_create
    module procedure create
  end interface
  interface isokern_destroy
    module procedure destroy
  end interface
  interface isokern_run
    module procedure run
  end interface

contains

  !> With `modules` there are hits, and with `pairs` doublets too.
  subroutine create(chain, modules, pairs, duplicates, four_connected, min_charge, position, beam, &
                    max_z0, min_radius, backend, status)
    type(isokern_pixel_chain), intent(inout) :: chain
    type(isokern_module), intent(in), contiguous, target, optional :: modules(:)
    type(isokern_layer_pair), intent(in), contiguous, target, optional :: pairs(:)
    integer, intent(in), optional :: duplicates, position
    logical, intent(in), optional :: four_connected
    integer(c_int64_t), intent(in), contiguous, target, optional :: min_charge(:)
    real(c_double), intent(in), optional :: beam(3), max_z0, min_radius
    character(len=*), intent(in), optional :: backend
    integer, intent(out), optional :: status
    type(c_setup) :: setup

    if (c_associated(chain%handle)) then
      call fail(isokern_invalid_argument, 'the chain exists; destroy it first', status)
      return
    end if
    if (present(modules)) setup%module_count = size(modules)
    if (setup%module_count > 0) setup%modules = c_loc(modules)
    if (present(pairs)) setup%pair_count = size(pairs)
    if (setup%pair_count > 0) setup%pairs = c_loc(pairs)
    if (present(min_charge)) setup%min_charge_count = size(min_charge)
    if (setup%min_charge_count > 0) setup%min_charge = c_loc(min_charge)
    if (present(duplicates)) setup%duplicates = duplicates
    if (present(four_connected)) setup%four_connected = merge(1, 0, four_connected)
    if (present(position)) setup%position = position
    if (present(beam)) setup%beam = beam
    if (present(max_z0)) setup%max_z0 = max_z0
    if (present(min_radius)) setup%min_radius = min_radius
    call conclude(c_create(c_name(backend), setup, chain%handle), status)
  end subroutine

  subroutine destroy(chain, status)
    type(isokern_pixel_chain), intent(inout) :: chain
    integer, intent(out), optional :: status
    integer(c_int) :: code

    code = c_destroy(chain%handle)
    if (code == isokern_ok) chain%handle = c_null_ptr
    call conclude(code, status)
  end subroutine

  subroutine run(chain, digis, results, links, status)
    type(isokern_pixel_chain), intent(in) :: chain
    type(isokern_pixel_entry), intent(in) :: digis(:)
    type(isokern_pixel_results), intent(out) :: results
    type(isokern_pixel_entry), intent(in), optional :: links(:)
    integer, intent(out), optional :: status
    type(columns), target :: own_digis, own_links
    type(c_columns) :: digi_columns
    type(c_columns), allocatable :: link_columns
    type(c_results) :: found
    integer(c_int) :: code
    logical :: valid

    valid = all(in_range(digis)) .and. all(digis%value >= 0 .and. digis%value < 2_c_int64_t**32)
    if (present(links)) valid = valid .and. all(in_range(links))
    if (.not. valid) then
      call fail(isokern_invalid_argument, 'a module, row, column or charge is out of range', status)
      return
    end if
    call split(digis, own_digis, digi_columns)
    digi_columns%value = c_loc(own_digis%charge)
    if (present(links)) then
      allocate (link_columns)
      call split(links, own_links, link_columns)
    end if
    code = c_run(chain%handle, 1_c_int64_t, digi_columns, link_columns, found)
    if (code == isokern_ok) call copy(found, size(digis, kind=c_int64_t), present(links), results)
    call conclude(code, status)
  end subroutine

  elemental logical function in_range(entry)
    type(isokern_pixel_entry), intent(in) :: entry

    in_range = min(entry%module, entry%row, entry%col) >= 0 .and. max(entry%row, entry%col) < 65535
  end function

  !> Fortran has no unsigned integers, so the upper half of each range wraps to negative. A spare
  !> entry gives even an empty column an address.
  subroutine split(entries, own, pointers)
    type(isokern_pixel_entry), intent(in) :: entries(:)
    type(columns), intent(out), target :: own
    type(c_columns), intent(out) :: pointers
    integer(c_int64_t), parameter :: half = 2_c_int64_t**31

    own%offsets = [0, size(entries)]
    own%module = [entries%module - 1, 0]
    own%row = int([modulo(entries%row + 32768, 65536) - 32768, 0], c_int16_t)
    own%col = int([modulo(entries%col + 32768, 65536) - 32768, 0], c_int16_t)
    own%particle = [entries%value, 0_c_int64_t]
    own%charge = int(ieor(modulo(own%particle, 2*half), half) - half, c_int32_t)
    pointers = c_columns(c_loc(own%offsets), c_loc(own%module), c_loc(own%row), c_loc(own%col), &
                         c_loc(own%particle))
  end subroutine

  subroutine copy(found, digis, with_links, results)
    type(c_results), intent(in) :: found
    integer(c_int64_t), intent(in) :: digis
    logical, intent(in) :: with_links
    type(isokern_pixel_results), intent(inout) :: results
    integer(c_int64_t), pointer :: charge(:)
    type(isokern_leaders), pointer :: leaders(:)
    real(c_float), pointer :: values(:)
    type(c_ptr) :: axes(3)
    integer :: axis

    results%faulty_digi = int(found%faulty_digi) + 1
    results%of_digi = integers(found%of_digi, digis) + 1
    results%module = integers(found%module, found%clusters) + 1
    results%size = integers(found%size, found%clusters)
    results%hit_cluster = integers(found%hit_cluster, found%hits) + 1
    results%doublets = reshape(integers(found%doublet_hits, 2*found%doublets) + 1, &
                               [2_c_int64_t, found%doublets])
    allocate (results%charge(found%clusters), results%position(3, found%hits))
    allocate (results%leaders(merge(found%clusters, 0_c_int64_t, with_links)))
    if (found%clusters == 0) return
    call c_f_pointer(found%charge, charge, [found%clusters])
    results%charge = charge
    if (with_links) then
      call c_f_pointer(found%leaders, leaders, [found%clusters])
      results%leaders = leaders
    end if
    if (found%hits == 0) return
    axes = [found%x, found%y, found%z]
    do axis = 1, 3
      call c_f_pointer(axes(axis), values, [found%hits])
      results%position(axis, :) = values
    end do
  end subroutine

  function integers(address, count) result(values)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: count
    integer, allocatable :: values(:)
    integer(c_int32_t), pointer :: stored(:)

    allocate (values(count))
    if (count == 0) return
    call c_f_pointer(address, stored, [count])
    values = stored
  end function

end module isokern_pixel
