# Mistakes that "nginx -t" warns of, and the seats that a reload logs.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Basename qw(basename);

sub warnings_of (%options) {
    my ($ok, $output) = check_config(%options);

    return $ok ? join "\n", $output =~ /\[warn\] (?:\d+#\d+: )?(.*)/g : $output;
}

sub warnings_of_zone ($policy) {
    return warnings_of(
        http  => 'apf_zone api seats=70 { include policy.conf; }',
        files => { 'policy.conf' => $policy }
    ) =~ s{/\S*/policy\.conf}{policy.conf}gr;
}

is warnings_of_zone(<<~'END'),
    apf_flowschema broad level=catch-all path=/v1/*;
    apf_flowschema narrow level=catch-all path=/v1/orders;
    END
    'the earlier flow schema "broad" (policy.conf:1) will take every request '
    . 'meant for flow schema "narrow" in policy.conf:2', 'a shadowed schema';

is warnings_of_zone(<<~'END'),
    apf_priority_level shared;
    apf_flowschema everyone level=shared path=/v1/* flow=none;
    END
    'the queues of priority level "shared" cannot keep one caller from '
    . 'delaying the others, because flow schema "everyone" has "flow=none" '
    . 'in policy.conf:2', 'many callers in one flow';

is warnings_of_zone('apf_priority_level spare;'),
    'no flow schema leads to priority level "spare", which has 60 of the 70 '
    . 'seats in policy.conf:1', 'a level that nothing uses';

is warnings_of_zone(<<~'END'), q{}, 'the same, put right';
    apf_priority_level shared;
    apf_flowschema narrow level=shared path=/v1/orders user=a flow=none;
    apf_flowschema broad level=shared path=/v1/*;
    END

my %manifests = map { basename($_) => read_file($_) } glob 'conf/*.yaml';

for my $name (sort keys %manifests) {
    is warnings_of(
        http  => "apf_zone api seats=600 { apf_manifests $name; }",
        files => \%manifests
        ),
        q{}, "conf/$name gives none";
}

# Only the zones, so that no certificate or other module is needed.
for my $path (glob 'conf/*.conf') {
    my $zones = join "\n",
        read_file($path) =~ /^\h*(apf_zone\s[^{]*(?:\{\}|\{.*?^\h*\}))/msg;

    next if !$zones;
    is warnings_of(
        http  => $zones =~ s/\$(?=\w)/\$http_/gr,
        files => \%manifests
        ),
        q{}, "$path gives none";
}

subtest 'a reload' => sub {
    my $zone = <<~'END';
        apf_zone api seats=100 {
            apf_priority_level catch-all shares=50;
            apf_priority_level %s;
            apf_flowschema a level=%s path=/a;
        }
        END
    my ($nginx) = start(http => sprintf $zone, 'old shares=50', 'old');

    $nginx->reload(http => sprintf $zone, 'new shares=150', 'new');
    is_deeply [ $nginx->error_log =~ /apf zone "api": (.*)/g ],
        [
        'priority level "catch-all" goes from 50 to 25 seats',
        'new priority level "new" goes from 0 to 75 seats',
        'removed priority level "old" goes from 50 to 0 seats',
        ],
        q{logs how each level's seats changed};
};

done_testing;
