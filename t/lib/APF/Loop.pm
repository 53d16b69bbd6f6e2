package APF::Loop;

# The one event loop, which serves every socket while the test waits.

use v5.36;

use Carp     qw(confess croak);
use Exporter qw(import);
use IO::Socket::INET;
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

our @EXPORT_OK = qw(free_address now unwatch wait_until watch);

my $DEADLINE_SECONDS = 30;
my $POLL_SECONDS     = 0.002;

my %watchers;

sub now () {
    return clock_gettime(CLOCK_MONOTONIC);
}

# The watcher's on_ready() is called when its socket can be read, or can be
# written and wants_to_write().
sub watch ($socket, $watcher) {
    $socket->blocking(0);
    $watchers{ fileno $socket } = $watcher;

    return;
}

sub unwatch ($socket) {
    delete $watchers{ fileno $socket };

    return;
}

sub _turn () {
    my ($readable, $writable) = (q{}, q{});

    for my $fd (keys %watchers) {
        vec($readable, $fd, 1) = 1;
        vec($writable, $fd, 1) = 1 if $watchers{$fd}->wants_to_write;
    }

    return if select($readable, $writable, undef, $POLL_SECONDS) < 1;

    for my $fd (sort { $a <=> $b } keys %watchers) {
        next if !vec($readable, $fd, 1) && !vec($writable, $fd, 1);
        $watchers{$fd}->on_ready if $watchers{$fd};
    }

    return;
}

# Returns the condition's value once it is true, and dies if that takes long.
sub wait_until ($what, $condition, $seconds = $DEADLINE_SECONDS) {
    my $deadline = now() + $seconds;
    my $value;

    until ($value = $condition->()) {
        confess "timed out waiting for $what" if now() > $deadline;
        _turn();
    }

    return $value;
}

# Returns "127.0.0.1:PORT". The port is below those that the kernel gives to
# clients, and holding its UDP twin keeps other tests off it.
sub free_address () {
    state @held;

    for (1 .. 1000) {
        my $address = '127.0.0.1:' . (10_000 + int rand 20_000);
        my $twin = IO::Socket::INET->new(LocalAddr => $address, Proto => 'udp');

        next if !$twin;
        next if !IO::Socket::INET->new(LocalAddr => $address, Listen => 1);

        push @held, $twin;
        return $address;
    }

    croak 'no free port';
}

1;
