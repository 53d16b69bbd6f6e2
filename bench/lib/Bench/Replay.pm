package Bench::Replay;

# Sends a case's requests one at a time to an nginx that runs under a tool.
# A request for /-/pid marks each end of the measured ones.

use v5.36;

use Exporter   qw(import);
use List::Util qw(sum0);

use APF::Loop qw(wait_until);
use APF::Metrics;
use APF::System      qw(read_file write_file);
use Bench::Callgrind qw(callgrind profile_path);
use Bench::Cases     qw(case);
use Bench::Report    qw(check);
use Bench::Setup     qw(nginx under);

our @EXPORT_OK = qw(profile replay $REQUESTS);

# As many go before, to fill caches and zones.
our $REQUESTS = 1000;

sub replay ($name, @tool) {
    my $case    = case ($name);
    my $nginx   = _configure($case);
    my $process = under($nginx, @tool);
    my @held    = _occupy($nginx, $case);
    my $client  = $nginx->client($case->{client}->%*);
    my $wanted  = @held ? 429 : 200;

    for (qw(warm-up measured)) {
        for my $number (1 .. $REQUESTS) {
            my $status = $client->request($case->{request}->($number))
                ->wait_for_end->status;

            check($status == $wanted, "$name answered $status, not $wanted");
        }

        check($client->request('/-/pid')->body, "$name made no mark");
    }

    _check_schemas($nginx, $name, $case->{schemas}) if $case->{schemas};

    return;
}

# Returns the path of a profile of the measured requests alone.
sub profile ($name) {
    state %paths;

    return $paths{$name} //= do {
        my $path = profile_path($name);

        # Only the marks run this function.
        replay($name,
            callgrind($path, '--dump-before=ngx_http_script_return_code'));

        # callgrind_annotate bills a call still under way to its caller.
        write_file($path, read_file("$path.2") =~ s/^calls=0 /calls=1 /mgr);
        unlink "$path.1", "$path.2";
        $path;
    };
}

sub _configure ($case) {
    my $metrics = $case->{schemas} && 'location = /metrics { apf_metrics; }';

    return nginx(
        module => !!$case->{schemas},
        tls    => $case->{client}{cert},
        http   => $case->{http},
        server => <<~"END");
            location /     { $case->{location} empty_gif; }
            location /hold { $case->{location} proxy_pass http://backend; }
            @{[ $metrics // q{} ]}
            END
}

# The first takes the only seat, and a second the only place in the queue.
sub _occupy ($nginx, $case) {
    my (undef, @options) = $case->{request}->(0);
    my @held;

    push @held, $nginx->running('/hold', @options) if $case->{occupants};

    if ($case->{occupants} > 1) {
        push @held, $nginx->request('/hold', @options);
        wait_until(
            'a waiter',
            sub {
                APF::Metrics->scrape($nginx)->sum('current_inqueue_requests');
            }
        );
    }

    return @held;
}

sub _check_schemas ($nginx, $name, $schemas) {
    my %counts;

    $counts{ $_->{labels}{flow_schema} } += $_->{value}
        for APF::Metrics->scrape($nginx)
        ->samples('(?:dispatched|rejected)_requests_total');

    my @used = sort grep { $counts{$_} } keys %counts;

    check("@used" eq "@$schemas", "$name went to @used, not @$schemas");
    check(sum0(values %counts) >= 2 * $REQUESTS, "$name passed the module by");

    return;
}

1;
