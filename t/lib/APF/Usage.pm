package APF::Usage;

# What /proc says of a process.

use v5.36;

use Exporter   qw(import);
use List::Util qw(sum0);

use APF::System qw(read_file);

our @EXPORT_OK = qw(descriptors heap_kb is_stopped shared_kb);

# What each open descriptor leads to.
sub descriptors ($pid) {
    return map { readlink($_) // () } glob "/proc/$pid/fd/*";
}

# Undefined under AddressSanitizer, which keeps freed memory aside.
sub heap_kb ($pid) {
    return if read_file("/proc/$pid/maps") =~ /libasan/;
    return sum0 read_file("/proc/$pid/status") =~ /^RssAnon:\s+(\d+)/m;
}

# The Size or the Rss of the memory that nginx's processes share.
sub shared_kb ($pid, $field) {
    return sum0 read_file("/proc/$pid/smaps") =~
        m{ /dev/zero .*? ^$field:\s+(\d+)}msgx;
}

sub is_stopped ($pid) {
    my $status = eval { read_file("/proc/$pid/status") } // q{};

    return scalar $status =~ /^State:\s+T/m;
}

1;
