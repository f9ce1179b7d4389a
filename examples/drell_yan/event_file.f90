!> A Les Houches file of events with equal weights.
module event_file
  use physics
  use summary
  implicit none
  private
  public :: write_events, write_event, read_event

contains

  !> The momenta of the `run%kept` events are the records of the unit `kept`.
  subroutine write_events(path, run, kept)
    character(len=*), intent(in) :: path
    type(run_summary), intent(in) :: run
    integer, intent(in) :: kept
    real(dp) :: p(0:3, 4)
    integer :: file, ended

    open (newunit=file, file=path, action='write', status='replace')
    write (file, '(a)') '<LesHouchesEvents version="1.0">', '<init>'
    write (file, '(a,2es15.7,a)') ' 2212 2212', beam_energy, beam_energy, ' 0 0 0 0 3 1'
    write (file, '(3es15.7,a)') run%cross_section, run%error, 1.0_dp, ' 1'
    write (file, '(a)') '</init>'
    rewind (kept)
    do
      read (kept, iostat=ended) p
      if (ended /= 0) exit
      call write_event(file, 1.0_dp, p)
    end do
    write (file, '(a)') '</LesHouchesEvents>'
    close (file)
  end subroutine

  subroutine write_event(file, weight, p)
    integer, intent(in) :: file
    real(dp), intent(in) :: weight, p(0:3, 4)
    ! Particle, status, mothers and colours.
    character(len=*), parameter :: labels(4) = ['   2 -1 0 0 501   0', '  -2 -1 0 0   0 501', &
                                                '  13  1 1 2   0   0', ' -13  1 1 2   0   0']
    integer :: k

    write (file, '(a)') '<event>'
    write (file, '(a,4es15.7)') ' 4 1', weight, invariant_mass(p), alpha, 0.118_dp
    write (file, '(a,4es18.10,a)') (labels(k), p(1:3, k), p(0, k), ' 0. 0. 9.', k=1, 4)
    write (file, '(a)') '</event>'
  end subroutine

  subroutine read_event(file, weight, p)
    integer, intent(in) :: file
    real(dp), intent(out) :: weight, p(0:3, 4)
    integer :: particles, process, labels(6), k

    read (file, *)
    read (file, *) particles, process, weight
    do k = 1, particles
      read (file, *) labels, p(1:3, k), p(0, k)
    end do
    read (file, *)
  end subroutine

end module event_file
