/* Preloaded into debuginfod, which listens on every interface and has no option to say otherwise. */

#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int
bind (int fd, __CONST_SOCKADDR_ARG any, socklen_t length)
{
  const struct sockaddr *address = any.__sockaddr__;
  struct sockaddr_in v4 = { AF_INET, .sin_addr = { htonl (INADDR_LOOPBACK) } };
  /* ::ffff:127.0.0.1 */
  struct sockaddr_in6 v6 = { AF_INET6, .sin6_addr.s6_addr32 = { 0, 0, htonl (0xffff), v4.sin_addr.s_addr } };

  if (address->sa_family == AF_INET || address->sa_family == AF_INET6)
    {
      v4.sin_port = v6.sin6_port = any.__sockaddr_in__->sin_port;
      address = address->sa_family == AF_INET ? (struct sockaddr *) &v4 : (struct sockaddr *) &v6;
    }
  return syscall (SYS_bind, fd, address, length);
}
