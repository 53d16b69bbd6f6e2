package Bench::Callgrind;

# Callgrind's profiles, which stay in build/bench/profiles.

use v5.36;

use Exporter   qw(import);
use File::Path qw(make_path);
use List::Util qw(sum0);

use APF::System   qw(read_file);
use Bench::Report qw(check);
use Bench::Setup  qw(built);

our @EXPORT_OK = qw(callgrind calls instructions profile_path);

sub profile_path ($name) {
    make_path(built('profiles'));

    return built("profiles/$name");
}

# The start of a command.
sub callgrind ($path, @options) {
    return
        qw(valgrind --quiet --tool=callgrind --vgdb=no --compress-strings=no),
        "--callgrind-out-file=$path", @options;
}

sub instructions ($path) {
    my ($total) = read_file($path) =~ /^totals: (\d+)/m;

    check($total, "$path counts no instructions");

    return $total;
}

# How often the functions whose whole names match were called.
sub calls ($path, $names) {
    return sum0 read_file($path) =~ /^cfn=$names\ncalls=(\d+)/mg;
}

1;
