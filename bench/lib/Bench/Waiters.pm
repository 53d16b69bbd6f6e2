package Bench::Waiters;

# An nginx with one seat, which is taken, and many requests that wait for it.
# Each is an HTTP/2 stream and a flow of its own.

use v5.36;

use List::Util qw(first sum0);

use APF::Loop qw(wait_until);
use APF::Process;
use APF::System   qw(write_file);
use Bench::Report qw(check);
use Bench::Setup  qw(nginx schemas);

my $STREAMS = 10_000;

# Enough that the zone's size, not the connections, sets the default backlog.
my $CONNECTIONS = 131_072;

# The requests go to the schemas in turn, so that each schema has its metrics.
sub start ($class, $schemas, $count) {
    my $rules = schemas($schemas, 'path=/service%d/* flow=$request_id');

    my $nginx = nginx(
        events => "worker_connections $CONNECTIONS;",
        http   => "apf_zone api seats=1 max_wait=10m { $rules }",
        server => <<~"END")->start;
            apf api;
            http2_max_concurrent_streams $STREAMS;
            proxy_read_timeout 10m;
            location = /metrics { apf_metrics; }
            location /admin/    { apf_admin api; }
            END

    my $self = bless { nginx => $nginx, seat => [ $nginx->running(q{/}) ] },
        $class;

    return $count ? $self->_fill($schemas, $count) : $self;
}

sub server ($self) {
    return $self->{nginx};
}

# The sum of a column of dump_priority_levels.
sub total ($self, $column) {
    my ($head, @rows) = map { [ split /,\s*/ ] } split /\n/,
        $self->{nginx}->request('/admin/dump_priority_levels')->body;
    my $index = first { $head->[$_] eq $column } keys @$head;

    check($index, "the dump has no $column");

    return sum0 grep { /^\d+$/ } map { $_->[$index] } @rows;
}

sub _fill ($self, $schemas, $count) {
    my $nginx   = $self->{nginx};
    my $origin  = 'http://' . $nginx->address('h2');
    my $clients = 1 + int(($count - 1) / $STREAMS);
    my $targets = write_file($nginx->dir . '/targets',
        join q{}, map { "$origin/service$_/orders/12345\n" } 1 .. $schemas);

    my $load = $self->{load} = APF::Process->start('h2load', "-n$count",
        "-c$clients", "-m$STREAMS", "-i$targets");

    wait_until(
        "$count requests to arrive",
        sub {
            check(!$load->has_exited, 'h2load ended: ' . $load->output);
            $count <= sum0 map { $self->total($_) }
                qw(WaitingRequests RejectedRequests);
        }
    );

    return $self;
}

1;
