# The metrics, alerts and dashboard under promtool and a real Prometheus.

use v5.36;
use lib 't/lib';
use APF::Test;

use List::Util  qw(any);
use POSIX       qw(_exit);
use URI::Escape qw(uri_escape);

use APF::Client;
use APF::System qw(project_path);

my $ALERTS = project_path('conf/prometheus-alerts.yml');

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=1 { apf_priority_level catch-all queue_length=1; }
        apf_zone idle seats=1 { apf_fleet unix:{{dir}}/absent replicas=1; }
        apf api;
        END
    server => 'location = /metrics { apf_metrics; }'
);

my $dir     = $nginx->dir;
my $address = free_address();
my $pid;

END {
    local $? = $?;
    kill KILL => $pid and waitpid $pid, 0 if $pid;
}

sub start_prometheus () {
    write_file("$dir/prometheus.yml", <<~"END");
        global: { scrape_interval: 100ms, evaluation_interval: 100ms }
        rule_files: ["$ALERTS"]
        scrape_configs:
          - job_name: nginx
            static_configs: [{ targets: ["@{[ $nginx->address ]}"] }]
        END

    $pid = fork // BAIL_OUT("cannot fork: $!");
    return if $pid;

    open STDERR, '>',  "$dir/prometheus.log" or _exit(1);
    open STDOUT, '>&', \*STDERR              or _exit(1);
    exec 'prometheus', "--config.file=$dir/prometheus.yml",
        "--storage.tsdb.path=$dir/data", "--web.listen-address=$address",
        '--scrape.discovery-reload-interval=100ms'
        or _exit(1);
}

sub ask ($target) {
    my $response = APF::Client->dial($address)
        ->request("/api/v1/$target", keep_alive => 0);
    my $answer = decode_json($response->body);

    BAIL_OUT("$target: $answer->{error}") if $answer->{error};

    return $answer->{data};
}

sub query ($expression) {
    return ask('query?query=' . uri_escape($expression))->{result}->@*;
}

# One request runs, one waits and one is refused.
sub overload () {
    my ($holder, $first) = $nginx->running('/holder');
    my $waiter = $nginx->queued('/waiter');

    $nginx->request('/refused')->status;
    $holder->respond;
    $backend->take('/waiter')->respond;
    $_->body for $first, $waiter;

    return;
}

sub wait_for_scrape_of ($requests) {
    my $scraped = "sum(apiserver_flowcontrol_request_execution_seconds_count)";

    return wait_until('a scrape', sub { query("$scraped == $requests") });
}

sub promtool_ok ($name, $arguments) {
    my ($ok, $output) = run('sh', '-c', "promtool $arguments");

    return ok($ok, $name) || diag $output;
}

start_prometheus();
overload();

write_file("$dir/metrics.txt", $nginx->request('/metrics')->body);
promtool_ok 'promtool accepts the metrics', "check metrics < $dir/metrics.txt";
promtool_ok 'and the rules',                "check rules '$ALERTS'";
promtool_ok 'each alert fires when it should, and only then',
    'test rules t/data/alerts/cases.yml';

wait_until(
    'Prometheus',
    sub {
        -e "$dir/prometheus.log"
            && read_file("$dir/prometheus.log") =~ /Server is ready/;
    }
);
wait_for_scrape_of(2);
overload();
wait_for_scrape_of(4);

my $dashboard = decode_json(conf_file('grafana-dashboard.json'));
my %variables = (__rate_interval => '5m');

for my $variable ($dashboard->{templating}{list}->@*) {
    my ($series, $label) = $variable->{query} =~ /^label_values\((.*), (\w+)\)$/
        or next;

    $series =~ s/\$(\w+)/$variables{$1}/g;
    ok + (any { $_->{metric}{$label} } query($series)),
        "\$$variable->{name} has values";
    $variables{ $variable->{name} } = $variable->{allValue};
}

for my $panel ($dashboard->{panels}->@*) {
    for my $target ($panel->{targets}->@*) {
        my @results = query($target->{expr} =~ s/\$(\w+)/$variables{$1}/gr);
        my @legend  = ($target->{legendFormat} // q{}) =~ /\{\{(\w+)\}\}/g;

        ok + (any { $_->{value}[1] ne 'NaN' } @results),
            "$panel->{title} ($target->{refId}) has a value";
        is_deeply [ grep { !$results[0]{metric}{$_} } @legend ], [],
            'and the labels of its legend';
    }
}

# promtool's cases make up their series, so check that the real ones match.
ok query($_) > 0, "the alerts' $_ exists"
    for read_file($ALERTS) =~ /\b((?:apiserver|nginx)_\w+(?:\{.*?\})?)/g;

ok wait_until('an alert',
    sub { query('ALERTS{alertname="ApfRequestsRefused", zone="api"}') }),
    'real refusals set off their alert';

done_testing;
