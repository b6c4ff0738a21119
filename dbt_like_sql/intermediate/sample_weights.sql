-- The weight of each kind of output in each group that is scored alone, as a whole and in each month. A group is the
-- release, a setting, a cohort's value, or the outputs that leave a cohort blank.
-- A reviewed output stands for its stratum's other outputs in the group.
with kinds as (
    select
        release_key,
        kind_key,
        outputs,
        unnest(['whole', period]) as period
    from sampled_outputs
),

counted as (
    select
        release_key,
        kind_key,
        period,
        sum(outputs)::bigint as outputs
    from kinds
    group by all
),

cohort_cells as (
    select
        release_key,
        unnest(cohort_names(cohorts)) as cohort
    from output_labels
    where history_key = label_key and not targeted
),

named as (
    select
        release_key,
        list(distinct cohort) as cohorts
    from cohort_cells
    group by all
),

labelled as (
    select
        output_strata.release_key,
        output_strata.kind_key,
        output_strata.label_key,
        output_strata.stratum,
        output_labels.setting,
        output_labels.acuity,
        output_labels.cohorts,
        list_filter(named.cohorts, lambda name: name not in cohort_names(output_labels.cohorts)) as blanks,
        -- With no review at all, the automatic labels are scored as they are.
        output_strata.reviewed or not bool_or(output_strata.reviewed) over whole_release as speaks
    from output_strata
    inner join output_labels on output_strata.label_key = output_labels.history_key
    left join named on output_strata.release_key = named.release_key
    where output_strata.history_key = output_strata.kind_key
    window whole_release as (partition by output_strata.release_key)
),

members as (
    select
        labelled.* exclude (stratum),
        counted.period,
        counted.outputs,
        stratum_counts.stratum_key,
        counted.outputs * (stratum_counts.population / stratum_counts.audited) as population
    from labelled
    inner join counted on labelled.kind_key = counted.kind_key
    inner join stratum_counts
        on
            labelled.release_key = stratum_counts.release_key  -- or each release's strata would meet all the others'
            and counted.period = stratum_counts.period
            and labelled.stratum['setting'] = stratum_counts.setting
            and labelled.stratum['label'] = stratum_counts.label
            and labelled.stratum['cohorts'] = stratum_counts.cohorts
    union all by name
    select
        release_key,
        period,
        stratum_key,
        setting,
        acuity,
        cohorts,
        population,
        [] as blanks,
        0 as outputs,
        false as speaks
    from stratum_counts
    where audited = 0 and period != 'listed'
),

in_groups as (
    select
        * exclude (setting, cohorts, blanks),
        unnest(groups_of(setting, cohorts, blanks), recursive := true)
    from members
),

strata as (
    select
        release_key,
        scope,
        member,
        period,
        stratum_key,
        sum(outputs) as outputs,
        exact_sum(population) as population,
        exact_sum(population) / sum(outputs) filter (where speaks) as stands_for
    from in_groups
    group by all
),

-- Weights add up to the outputs audited, whatever the population's size.
scaled as (
    select
        release_key,
        scope,
        member,
        period,
        row_number() over () as group_key,
        sum(outputs) / exact_sum(if(outputs > 0, population, 0)) as scale
    from strata
    group by release_key, scope, member, period
    having sum(outputs) > 0
)

select
    in_groups.* exclude (stratum_key, speaks, population),
    scaled.group_key,
    in_groups.stratum_key,
    strata.stands_for is null as unchecked,
    scaled.scale * case
        when strata.stands_for is null then in_groups.population / greatest(in_groups.outputs, 1)
        when in_groups.speaks then strata.stands_for
        else 0
    end as weight
from in_groups
inner join strata using (release_key, scope, member, period, stratum_key)
inner join scaled using (release_key, scope, member, period)
