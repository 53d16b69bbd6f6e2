package Bench::Caller;

# One connection of a tenant. It asks again when it has its answer, and retries
# a request that was turned away. A tenant has:
#
#     name, connections
#     ms        the mean time that its requests take at the backend
#     pause_ms  the mean time from an answer to its next request
#     start_ms  when it joins
#     ramp_ms   the span over which its connections begin to ask

use v5.36;

use AnyEvent;
use AnyEvent::Handle;

use APF::Loop qw(now);

my $PATH = '/apis/bench.example/v1/jobs/one';

my $RETRY_MS = 100;
my $RAMP_MS  = 300;

# Connects ahead of the run, so that handshakes count against no gate.
sub new ($class, $gate, $tenant) {
    my $self = bless { gate => $gate, tenant => $tenant, calls => [] }, $class;

    $self->{handle} = $self->_connect;

    return $self;
}

sub is_connected ($self) {
    return $self->{is_connected};
}

sub start ($self) {
    my ($start_ms, $ramp_ms) = $self->{tenant}->@{qw(start_ms ramp_ms)};

    return $self->_later(($start_ms // 0) + ($ramp_ms // $RAMP_MS) * rand,
        \&_call);
}

# Hangs up, and returns its calls: tenant, from, the status of each try, and
# delay, the seconds outside the backend. An unanswered call has its delay so far.
sub stop ($self) {
    delete $self->@{qw(timer handle)};
    $_->{delay} //= now() - $_->{from} for $self->{calls}->@*;

    return $self->{calls}->@*;
}

sub _around ($mean) {
    return $mean * (0.5 + rand);
}

sub _later ($self, $ms, $method) {
    $self->{timer} = AE::timer $ms / 1000, 0, sub { $self->$method };

    return;
}

sub _call ($self) {
    push $self->{calls}->@*,
        { tenant => $self->{tenant}{name}, from => now(), statuses => [] };

    return $self->_try;
}

sub _try ($self) {
    my $name = $self->{tenant}{name};
    my $ms   = sprintf '%.0f', _around($self->{tenant}{ms});

    $self->{is_asking} = 1;
    $self->{handle} //= $self->_connect;

    return $self->{handle}->push_write(
              "GET $PATH?ms=$ms&tenant=$name HTTP/1.1\r\nHost: localhost\r\n"
            . "X-Tenant: $name\r\nAuthorization: Bearer $name\r\n\r\n");
}

sub _connect ($self) {
    return AnyEvent::Handle->new(
        connect  => [ split /:/, $self->{gate}{address} ],
        no_delay => 1,
        on_read  => sub ($handle) { $self->_read(\$handle->{rbuf}) },
        on_error => sub {
            delete $self->{handle};
            $self->_answered('no answer') if $self->{is_asking};
        },
        $self->{gate}{tls}
        ? (
            tls         => 'connect',
            on_starttls => sub ($, $ok, @) { $self->{is_connected} = $ok }
            )
        : (on_connect => sub { $self->{is_connected} = 1 }),
    );
}

sub _read ($self, $input) {
    my ($head, $body) = $$input =~ /\A(.*?\r\n)\r\n(.*)/s or return;
    my ($status) = $head =~ / (\d+)/;
    my ($length) = $head =~ /^Content-Length: (\d+)/mi;

    return if defined $length ? length $body < $length : $body !~ /^0\r\n\r\n/m;

    $$input = q{};
    delete $self->{handle} if $head =~ /^Connection: close/mi;

    return $self->_answered($status, $head =~ /^X-Seconds: (\S+)/mi);
}

sub _answered ($self, $status, $backend_seconds = undef) {
    my $call     = $self->{calls}[-1];
    my $pause_ms = $self->{tenant}{pause_ms};

    $self->{is_asking} = 0;
    push $call->{statuses}->@*, $status;

    return $self->_later(_around($RETRY_MS), \&_try) if $status ne '200';

    $call->{delay} = now() - $call->{from} - $backend_seconds;

    return $pause_ms
        ? $self->_later(rand 2 * $pause_ms, \&_call)
        : $self->_call;
}

1;
