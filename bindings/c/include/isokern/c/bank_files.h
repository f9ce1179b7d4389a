#ifndef ISOKERN_C_BANK_FILES_H
#define ISOKERN_C_BANK_FILES_H

/* The state of a bank, as a file or as that file's bytes. A bank that is made from it, on any
 * backend, goes on with the same bits. These need HDF5: link isokern::c_files, or ask pkg-config
 * for isokern-files. */

#include <isokern/c/gp.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The file appears whole or not at all. */
isokern_status isokern_bank_save(isokern_bank* bank, const char* path);

/* Refuses a damaged file, or one of a later version. On failure `*bank` is NULL. */
isokern_status isokern_bank_load(const char* backend, const char* path, isokern_bank** bank);

/* Sets `*bytes` to `*size` bytes, which the caller gives to free(). */
isokern_status isokern_bank_state(isokern_bank* bank, void** bytes, size_t* size);

/* As isokern_bank_load, from those bytes. */
isokern_status isokern_bank_restore(const char* backend, const void* bytes, size_t size,
                                    isokern_bank** bank);

/* What a bank that was loaded has. */
isokern_status isokern_bank_shape(isokern_bank* bank, int64_t* sensors, int* dimensions);

#ifdef __cplusplus
}
#endif

#endif
