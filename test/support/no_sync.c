/*
 * For programs linked with --wrap=fsync that bring no wrapper of their own. Durability is not their
 * subject, and would take most of their time.
 */
int __wrap_fsync(int fd);

int __wrap_fsync(int fd)
{
    (void)fd;
    return 0;
}
