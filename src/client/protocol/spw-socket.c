/* SPDX-License-Identifier: GPL-3.0-or-later */

/* The socket is in the runtime folder, or where there is none in the state folder. Clients try
 * both. A runtime folder in an unusual place is linked from the state folder, so that a cron job,
 * which is not told of it, finds the same watcher. */

#include "config.h"

#include "client/protocol/spw-socket.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/platform/spw-program.h"
#include "history/store/spw-store-path.h"

/* A process that is stopped while it holds the folder's lock must not keep the others out. */
#define LOCK_TRIES 200
#define LOCK_PAUSE_US 5000

typedef struct
{
  char *runtime; /* NULL without a runtime folder */
  char *state;
  gboolean needs_link;
} Paths;

static void
paths_clear (Paths *self)
{
  g_free (self->runtime);
  g_free (self->state);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Paths, paths_clear)

static gboolean
is_own_folder (const char *path)
{
  struct stat status;

  return path != NULL && g_path_is_absolute (path) && stat (path, &status) == 0 &&
         S_ISDIR (status.st_mode) && status.st_uid == geteuid ();
}

static char *
get_name (const char *sysroot)
{
  g_autofree char *real = sysroot != NULL ? realpath (sysroot, NULL) : NULL;
  g_autofree char *hash = NULL;

  if (sysroot == NULL)
    return g_strdup ("watcher");

  hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, real != NULL ? real : sysroot, -1);
  return g_strdup_printf ("watcher-%.12s", hash);
}

/* The name in the state folder has the host's name and id, since several machines can share a
 * home, and either of the two. */
static void
paths_init (Paths *self, const char *sysroot)
{
  g_autofree char *name = get_name (sysroot);
  g_autofree char *state_dir = spw_store_path_get_state_dir ();
  g_autofree char *machine_dir = spw_store_path_get_machine_dir (state_dir);
  g_autofree char *usual = g_strdup_printf ("/run/user/%u", geteuid ());
  const char *named = g_getenv ("XDG_RUNTIME_DIR");
  const char *runtime = is_own_folder (named) ? named : usual;
  const char *folder = spw_program_is_sandboxed () ? "app/" APP_ID "/spillway" : "spillway";

  self->state = g_strdup_printf ("%s/sockets/%s@%s-%.8s", state_dir, name, g_get_host_name (),
                                 strrchr (machine_dir, '/') + 1);
  self->needs_link = !g_str_equal (runtime, usual);
  if (is_own_folder (runtime))
    self->runtime = g_build_filename (runtime, folder, name, NULL);
  else
    self->runtime = g_file_read_link (self->state, NULL);
}

/* Makes the folder of @path for this user alone, and opens it. Returns -1 with errno set. */
static int
open_folder (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  if (g_mkdir_with_parents (folder, 0700) != 0)
    return -1;

  errno = EACCES;
  if (!is_own_folder (folder) || g_chmod (folder, 0700) != 0)
    return -1;

  return open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Keeps others from replacing the socket until @folder_fd is closed. */
static void
lock_folder (int folder_fd)
{
  for (guint i = 0; i < LOCK_TRIES && flock (folder_fd, LOCK_EX | LOCK_NB) != 0; i++)
    if (errno == EWOULDBLOCK)
      g_usleep (LOCK_PAUSE_US);
}

/* Binds or connects @fd. An address holds only 107 bytes, so a longer path goes through /proc.
 * Returns 0 or an error number. */
static int
attach (int fd, const char *path, gboolean binds)
{
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  g_autofree char *folder = g_path_get_dirname (path);
  int folder_fd = -1, result;

  if (g_strlcpy (address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
    {
      folder_fd = open (folder, O_PATH | O_CLOEXEC);
      g_snprintf (address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d%s", folder_fd,
                  strrchr (path, '/'));
    }

  if (binds)
    result = bind (fd, (struct sockaddr *) &address, sizeof address);
  else
    result = connect (fd, (struct sockaddr *) &address, sizeof address);
  result = result == 0 ? 0 : errno;
  if (folder_fd >= 0)
    close (folder_fd);

  return result;
}

static int
create_socket (void)
{
  return socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* All zeros if there is nothing at @path, which is nullable. */
static SpwSocketId
identify (const char *path)
{
  struct stat status;

  if (path == NULL || stat (path, &status) != 0)
    return (SpwSocketId){ 0 };

  return (SpwSocketId){ .device = status.st_dev, .inode = status.st_ino };
}

static gboolean
is_at (const char *path, const SpwSocketId *id)
{
  SpwSocketId found = identify (path);

  return found.inode != 0 && found.inode == id->inode && found.device == id->device;
}

/* Whether the other end of @fd runs as this user. */
gboolean
spw_socket_is_own_user (int fd)
{
  struct ucred peer;
  socklen_t size = sizeof peer;

  return getsockopt (fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid ();
}

static int
connect_to (const char *path, SpwSocketId *id)
{
  int fd, code;

  *id = identify (path);
  if (id->inode == 0 || (fd = create_socket ()) < 0)
    return -1;

  code = attach (fd, path, FALSE);
  if (code == 0 && spw_socket_is_own_user (fd))
    return fd;

  close (fd);
  return -1;
}

static int
connect_to_either (const Paths *paths, SpwSocketId *id)
{
  int fd = connect_to (paths->runtime, id);

  return fd >= 0 ? fd : connect_to (paths->state, id);
}

/* Returns a non-blocking descriptor, or -1 if nobody listens or takes connections any more. It
 * makes no file. */
int
spw_socket_connect (const char *sysroot, SpwSocketId *id)
{
  g_auto (Paths) paths = { NULL };

  paths_init (&paths, sysroot);
  return connect_to_either (&paths, id);
}

static char *
add_suffix (const Paths *paths, const char *suffix)
{
  return g_strconcat (paths->runtime != NULL ? paths->runtime : paths->state, suffix, NULL);
}

/* The folder of the SpwRegistration for that watcher. It need not exist. */
char *
spw_socket_get_registry (const char *sysroot)
{
  g_auto (Paths) paths = { NULL };

  paths_init (&paths, sysroot);
  return add_suffix (&paths, ".requests");
}

static int
open_clients_file (const Paths *paths)
{
  g_autofree char *path = add_suffix (paths, ".clients");

  return open (path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
}

/* Counts the caller among the clients until it closes the descriptor that is returned, which may be
 * -1. That outlasts the watcher, so the next one can tell a takeover from a start after a freeze.
 */
int
spw_socket_register_client (const char *sysroot)
{
  g_auto (Paths) paths = { NULL };
  int fd;

  paths_init (&paths, sysroot);
  fd = open_clients_file (&paths);
  flock (fd, LOCK_SH | LOCK_NB);
  return fd;
}

static gboolean
has_clients (const Paths *paths)
{
  int fd = open_clients_file (paths);
  gboolean is_locked = flock (fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;

  if (fd >= 0)
    close (fd);

  return is_locked;
}

static void
remove_socket (const char *path, const SpwSocketId *id)
{
  int folder_fd = is_at (path, id) ? open_folder (path) : -1;

  if (folder_fd < 0)
    return;

  lock_folder (folder_fd);
  if (is_at (path, id))
    g_unlink (path);
  close (folder_fd);
}

/* Removes the socket @id of a watcher that no longer serves, unless another has its path by now. */
void
spw_socket_evict (const char *sysroot, const SpwSocketId *id)
{
  g_auto (Paths) paths = { NULL };

  paths_init (&paths, sysroot);
  remove_socket (paths.runtime, id);
  remove_socket (paths.state, id);
}

/* Listens at @path unless somebody does at either place. Returns 0 or an error number. */
static int
listen_at (SpwSocket *self, const Paths *paths, const char *path)
{
  int folder_fd = open_folder (path), other_fd, code;

  if (folder_fd < 0)
    return errno;

  lock_folder (folder_fd);
  other_fd = connect_to_either (paths, &self->id);
  if (other_fd >= 0)
    {
      close (other_fd);
      close (folder_fd);
      return EADDRINUSE;
    }

  self->is_takeover = has_clients (paths);
  g_unlink (path);
  code = attach (self->fd, path, TRUE);
  if (code == 0 && listen (self->fd, SOMAXCONN) != 0)
    code = errno;
  self->id = identify (path);
  self->path = code == 0 ? g_strdup (path) : NULL;
  close (folder_fd);

  return code;
}

static void
add_link (SpwSocket *self, const char *link)
{
  int folder_fd = open_folder (link);

  if (folder_fd < 0)
    return;

  lock_folder (folder_fd);
  g_unlink (link);
  if (symlink (self->path, link) == 0)
    self->link = g_strdup (link);
  close (folder_fd);
}

/* Makes this process the watcher. Fails with G_IO_ERROR_ADDRESS_IN_USE if another one is. */
SpwSocket *
spw_socket_listen (const char *sysroot, GError **error)
{
  SpwSocket *self = g_new0 (SpwSocket, 1);
  g_auto (Paths) paths = { NULL };
  int code = ENOENT;

  paths_init (&paths, sysroot);
  self->fd = create_socket ();
  if (paths.runtime != NULL)
    code = listen_at (self, &paths, paths.runtime);
  if (code == 0 && paths.needs_link)
    add_link (self, paths.state);
  if (code != 0 && code != EADDRINUSE)
    code = listen_at (self, &paths, paths.state);
  if (code == 0)
    return self;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "%s: %s", paths.state,
               g_strerror (code));
  spw_socket_free (self);
  return NULL;
}

/* FALSE once its socket has been removed or replaced. */
gboolean
spw_socket_is_current (const SpwSocket *self)
{
  return is_at (self->path, &self->id);
}

void
spw_socket_free (SpwSocket *self)
{
  remove_socket (self->link, &self->id);
  remove_socket (self->path, &self->id);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->link);
  g_free (self);
}
