!> The pixel chain. Modules, digis, clusters and hits count from 1; rows,
!> columns and layers keep the detector's own numbers, from 0.
module isokern_pixel
  use isokern_core
  use isokern_pixel_c
  implicit none
  private
  public :: isokern_create, isokern_destroy, isokern_run
  public :: isokern_axis, isokern_module, isokern_layer_pair, isokern_leaders, isokern_share
  public :: isokern_pixel_columns, isokern_pixel_arrays

  include 'pixel.inc'

  !> A handle: copies refer to one chain, and only one of them is destroyed.
  type, public :: isokern_pixel_chain
    private
    type(c_ptr) :: handle = c_null_ptr
    logical :: keeps_on_device = .false.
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
    logical, allocatable :: keep(:)              !< Whether each digi stands for its pixel.
    integer, allocatable :: event_starts(:)      !< Each event's first cluster and hit; then the end.
    integer, allocatable :: box(:, :)            !< A cluster's least and greatest row, then column.
    type(isokern_share), allocatable :: shares(:) !< Of every particle in every cluster.
    real(c_float), allocatable :: local(:, :), r(:) !< For each hit.
    integer, allocatable :: iphi(:)
  end type

  type :: columns
    integer(c_int64_t), allocatable :: offsets(:)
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
    module procedure run, run_in_place
  end interface

contains

  !> With `modules` there are hits, and with `pairs` doublets too.
  subroutine create(chain, modules, pairs, duplicates, four_connected, min_charge, position, beam, &
                    max_z0, min_radius, backend, status, keep_on_device)
    type(isokern_pixel_chain), intent(inout) :: chain
    type(isokern_module), intent(in), contiguous, target, optional :: modules(:)
    type(isokern_layer_pair), intent(in), contiguous, target, optional :: pairs(:)
    integer, intent(in), optional :: duplicates, position
    logical, intent(in), optional :: four_connected, keep_on_device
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
    chain%keeps_on_device = .false.
    if (present(keep_on_device)) chain%keeps_on_device = keep_on_device
    setup%keep_on_device = merge(1, 0, chain%keeps_on_device)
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

  !> The call of C, with no copy: on the addresses of columns that may be on a GPU, and with results
  !> that stay there if the chain was made with `keep_on_device`. All indices count from 0.
  subroutine run_in_place(chain, events, digis, results, links, status)
    type(isokern_pixel_chain), intent(in) :: chain
    integer, intent(in) :: events
    type(isokern_pixel_columns), intent(in) :: digis
    type(isokern_pixel_arrays), intent(out) :: results
    type(isokern_pixel_columns), intent(in), optional :: links
    integer, intent(out), optional :: status

    call conclude(c_run(chain%handle, int(events, c_int64_t), digis, links, results), status)
  end subroutine

  !> One event, unless `digi_counts` and `link_counts` say how many entries each event has.
  subroutine run(chain, digis, results, links, status, digi_counts, link_counts)
    type(isokern_pixel_chain), intent(in) :: chain
    type(isokern_pixel_entry), intent(in) :: digis(:)
    type(isokern_pixel_results), intent(out) :: results
    type(isokern_pixel_entry), intent(in), optional :: links(:)
    integer, intent(out), optional :: status
    integer, intent(in), optional :: digi_counts(:), link_counts(:)
    type(columns), target :: own_digis, own_links
    type(isokern_pixel_columns) :: digi_columns
    type(isokern_pixel_columns), allocatable :: link_columns
    type(isokern_pixel_arrays) :: found
    integer(c_int64_t) :: events
    integer(c_int) :: code
    logical :: valid

    valid = all(in_range(digis)) .and. all(digis%value >= 0 .and. digis%value < 2_c_int64_t**32)
    if (present(links)) valid = valid .and. all(in_range(links))
    if (.not. valid) then
      call fail(isokern_invalid_argument, 'a module, row, column or charge is out of range', status)
      return
    end if
    if (chain%keeps_on_device) then
      call fail(isokern_invalid_argument, 'with keep_on_device, give isokern_pixel_columns', status)
      return
    end if
    call split(digis, digi_counts, own_digis, digi_columns)
    valid = own_digis%offsets(size(own_digis%offsets)) == size(digis)
    digi_columns%value = c_loc(own_digis%charge)
    if (present(links)) then
      allocate (link_columns)
      call split(links, link_counts, own_links, link_columns)
      valid = valid .and. own_links%offsets(size(own_links%offsets)) == size(links) .and. &
              size(own_links%offsets) == size(own_digis%offsets)
    end if
    if (.not. valid) then
      call fail(isokern_invalid_argument, &
                'the counts must add up to the digis and links, over the same events', status)
      return
    end if
    events = size(own_digis%offsets) - 1
    code = c_run(chain%handle, events, digi_columns, link_columns, found)
    if (code == isokern_ok) then
      call copy_clusters(found, events, size(digis, kind=c_int64_t), results)
      call copy_particles(found, merge(found%clusters, 0_c_int64_t, present(links)), results)
      call copy_hits(found, results)
    end if
    call conclude(code, status)
  end subroutine

  elemental logical function in_range(entry)
    type(isokern_pixel_entry), intent(in) :: entry

    in_range = min(entry%module, entry%row, entry%col) >= 0 .and. max(entry%row, entry%col) < 65535
  end function

  !> Fortran has no unsigned integers, so the upper half of each range wraps to negative. A spare
  !> entry gives even an empty column an address.
  subroutine split(entries, counts, own, pointers)
    type(isokern_pixel_entry), intent(in) :: entries(:)
    integer, intent(in), optional :: counts(:)
    type(columns), intent(out), target :: own
    type(isokern_pixel_columns), intent(out) :: pointers
    integer(c_int64_t), parameter :: half = 2_c_int64_t**31
    integer :: event

    own%offsets = [0, size(entries)]
    if (present(counts)) then
      own%offsets = [0, counts]
      do event = 1, size(counts)
        own%offsets(event + 1) = own%offsets(event + 1) + own%offsets(event)
      end do
    end if
    own%module = [entries%module - 1, 0]
    own%row = int([modulo(entries%row + 32768, 65536) - 32768, 0], c_int16_t)
    own%col = int([modulo(entries%col + 32768, 65536) - 32768, 0], c_int16_t)
    own%particle = [entries%value, 0_c_int64_t]
    own%charge = int(ieor(modulo(own%particle, 2*half), half) - half, c_int32_t)
    pointers = isokern_pixel_columns(c_loc(own%offsets), c_loc(own%module), c_loc(own%row), &
                                     c_loc(own%col), c_loc(own%particle))
  end subroutine

  subroutine copy_clusters(found, events, digis, results)
    type(isokern_pixel_arrays), intent(in) :: found
    integer(c_int64_t), intent(in) :: events, digis
    type(isokern_pixel_results), intent(inout) :: results
    integer(c_int64_t), pointer :: longs(:)
    integer(c_int8_t), pointer :: bytes(:)

    results%faulty_digi = int(found%faulty_digi) + 1
    results%of_digi = integers(found%of_digi, digis) + 1
    results%module = integers(found%module, found%clusters) + 1
    results%size = integers(found%size, found%clusters)
    results%box = reshape(modulo(shorts(found%box, 4*found%clusters), 65536), &
                          [4_c_int64_t, found%clusters])
    call c_f_pointer(found%event_offsets, longs, [events + 1])
    results%event_starts = int(longs) + 1
    allocate (results%keep(digis), results%charge(found%clusters))
    if (digis == 0) return
    call c_f_pointer(found%keep, bytes, [digis])
    results%keep = bytes /= 0
    if (found%clusters == 0) return
    call c_f_pointer(found%charge, longs, [found%clusters])
    results%charge = longs
  end subroutine

  subroutine copy_particles(found, clusters, results)
    type(isokern_pixel_arrays), intent(in) :: found
    integer(c_int64_t), intent(in) :: clusters
    type(isokern_pixel_results), intent(inout) :: results
    type(isokern_leaders), pointer :: leaders(:)
    type(isokern_share), pointer :: shares(:)

    allocate (results%leaders(clusters), results%shares(found%share_count))
    if (clusters == 0) return
    call c_f_pointer(found%leaders, leaders, [clusters])
    results%leaders = leaders
    if (found%share_count == 0) return
    call c_f_pointer(found%shares, shares, [found%share_count])
    results%shares = shares
    results%shares%cluster = shares%cluster + 1
  end subroutine

  subroutine copy_hits(found, results)
    type(isokern_pixel_arrays), intent(in) :: found
    type(isokern_pixel_results), intent(inout) :: results

    results%hit_cluster = integers(found%hit_cluster, found%hits) + 1
    results%position = interleaved([found%x, found%y, found%z], found%hits)
    results%local = interleaved([found%local_x, found%local_y], found%hits)
    results%r = reshape(interleaved([found%r], found%hits), [found%hits])
    results%iphi = shorts(found%iphi, found%hits)
    results%doublets = reshape(integers(found%doublet_hits, 2*found%doublets) + 1, &
                               [2_c_int64_t, found%doublets])
  end subroutine

  function interleaved(addresses, count) result(values)
    type(c_ptr), intent(in) :: addresses(:)
    integer(c_int64_t), intent(in) :: count
    real(c_float), allocatable :: values(:, :)
    real(c_float), pointer :: stored(:)
    integer :: axis

    allocate (values(size(addresses), count))
    if (count == 0) return
    do axis = 1, size(addresses)
      call c_f_pointer(addresses(axis), stored, [count])
      values(axis, :) = stored
    end do
  end function

  function shorts(address, count) result(values)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: count
    integer, allocatable :: values(:)
    integer(c_int16_t), pointer :: stored(:)

    allocate (values(count))
    if (count == 0) return
    call c_f_pointer(address, stored, [count])
    values = stored
  end function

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
