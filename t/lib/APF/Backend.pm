package APF::Backend;

# An HTTP/1.1 server that holds each request, an APF::Exchange, until the test
# answers it.

use v5.36;

use Carp qw(croak);
use IO::Socket::INET;
use List::Util qw(first max);

use APF::Exchange;
use APF::Loop qw(wait_until watch);

sub new ($class) {
    my $socket = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 4096)
        or croak "cannot listen: $@";

    my $self = bless { socket => $socket, held => [], peak => 0, count => 0 },
        $class;

    watch($socket, $self);

    return $self;
}

sub address ($self) {
    return '127.0.0.1:' . $self->{socket}->sockport;
}

# Waits for the oldest held request not yet taken, with this target if given.
sub take ($self, $target = undef) {
    my $is_wanted = sub ($exchange) {
        !$exchange->{taken}
            && $exchange->target eq ($target // $exchange->target);
    };

    my $exchange = wait_until(
        ($target // 'a request') . ' at the backend',
        sub {
            first { $is_wanted->($_) } $self->held;
        }
    );

    $exchange->{taken} = 1;

    return $exchange;
}

# Those not yet answered in full, nor given up by nginx, oldest first.
sub held ($self) {
    return @{ $self->{held} };
}

sub wait_for_held ($self, $count) {
    wait_until("$count requests at the backend", sub { $self->held == $count });

    return $self->held;
}

# The most that were held at once.
sub peak ($self) {
    return $self->{peak};
}

# How many have arrived.
sub count ($self) {
    return $self->{count};
}

# Passes the held requests, and all later ones, to the handler.
sub serve ($self, $handler = \&APF::Exchange::respond) {
    my @held = $self->held;

    $self->{handler} = $handler;
    $handler->($_) for @held;

    return $self;
}

# Undoes serve().
sub hold ($self) {
    delete $self->{handler};

    return $self;
}

sub on_arrival ($self, $exchange) {
    push $self->{held}->@*, $exchange;
    $self->{count}++;
    $self->{peak} = max $self->{peak}, scalar $self->held;
    $self->{handler}->($exchange) if $self->{handler};

    return;
}

sub on_departure ($self, $exchange) {
    $self->{held} = [ grep { $_ != $exchange } $self->held ];

    return;
}

sub wants_to_write ($self) {
    return 0;
}

sub on_ready ($self) {
    while (my $socket = $self->{socket}->accept) {
        APF::Exchange->new($socket, $self);
    }

    return;
}

1;
