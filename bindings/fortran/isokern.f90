!> All of the Fortran interface.
module isokern
  use isokern_core, only: isokern_ok, isokern_failed, isokern_invalid_argument, &
                          isokern_invalid_weight, isokern_out_of_memory, &
                          isokern_initialize, isokern_finalize, isokern_message, &
                          isokern_use_stream, isokern_release_memory
  use isokern_gp
  use isokern_linalg
  use isokern_pixel
  use isokern_sky
  use isokern_unweight
  implicit none
end module isokern
