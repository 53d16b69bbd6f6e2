# Requests that kube-apiserver classified get the same UIDs from nginx.

use v5.36;
use lib 't/lib';
use APF::Test;

my @HEADERS = map { "X-Kubernetes-PF-$_-UID" } qw(FlowSchema PriorityLevel);

# The server does not classify long-running requests, nor normalise paths.
sub is_comparable ($case) {
    return defined $case->{level}
        && $case->{target} !~ m{\A[^?]*/(?:/|\.\.?(?:[/?]|\z))};
}

# By kind and name.
sub uids ($policy) {
    my %uids;

    for my $item (split /^- /m, $policy) {
        my @fields = map { $item =~ /^ {2,4}$_: (\S+)/m } qw(kind name uid);

        $uids{ $fields[0] }{ $fields[1] } = $fields[2] if @fields == 3;
    }

    return \%uids;
}

sub reply_uids ($client, $case) {
    my $target = $case->{target};

    # A query keeps the built-in schema for probes out of it.
    my $response = $client->request(
        $target =~ m{\A/(?:health|live|ready)z\z} ? "$target?a" : $target,
        method  => $case->{method},
        headers => {
            ($case->{headers} // {})->%*,
            'X-User'   => $case->{user} // q{},
            'X-Groups' => join(q{,}, $case->{groups}->@*),
        },
    )->wait_for_end;

    return join q{ }, map { $response->header($_) // 'none' } @HEADERS;
}

for my $folder (map { "t/data/classify/$_" } 'defaults',
    map { "custom-$_" } 1 .. 3)
{
    my ($nginx) = start(
        http => <<~"END",
            apf_zone z seats=600 {
                apf_manifests {{project}}/$folder/policy.yaml;
            }
            END
        server => <<~'END',
            apf z;
            apf_user $http_x_user;
            apf_groups $http_x_groups;
            location / { root {{dir}}/nothing; }
            END
    );

    my $client = $nginx->client;
    my $uids   = uids(read_file("$folder/policy.yaml"));
    my @cases  = grep { is_comparable($_) } map { decode_json($_) } split /\n/,
        read_file("$folder/cases.jsonl");

    my @wrong = grep {
        reply_uids($client, $_) ne join q{ },
            $uids->{FlowSchema}{ $_->{flowschema} },
            $uids->{PriorityLevelConfiguration}{ $_->{level} }
    } @cases;

    cmp_ok scalar @cases, '>', 500, "$folder has requests to compare";
    is_deeply \@wrong, [], 'and each gets its schema and level'
        or diag explain \@wrong;
}

done_testing;
