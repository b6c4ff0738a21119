-- Merges the rows that one file has for one review. A row with no verdict is not a review.
with verdict_rows as (
    select
        history_rows.*,
        readings.adds_up,
        readings.unassessed,
        settings.acuity
    from history_rows
    inner join readings on history_rows.reading = readings.reading
    inner join settings on history_rows.setting = settings.setting
    where history_rows.errors is not null
),

merged as (
    select
        release_key,
        history_key,
        reviewer,
        role,
        drop_rank,
        path_rank,
        min(row_key) as review_key,
        any_value(adds_up) as adds_up,
        list(row_key) as row_keys,
        list(errors) as verdicts,
        max(date_rank) as date_rank,
        max(ties_until) as ties_until,
        max({ 'acuity': acuity, 'setting': setting }) as highest,
        min(setting) != max(setting) as settings_differ,
        bool_and(targeted) as targeted,
        any_value(unassessed) as unassessed
    from verdict_rows
    group by all
),

-- Many reviews say the same, so their findings are worked out once.
said as (
    select
        verdicts,
        adds_up,
        unnest(verdicts) as verdict
    from merged
    group by verdicts, adds_up
),

class_errors as (
    select
        said.verdicts,
        said.adds_up,
        verdict_errors.class,
        merged_count(said.adds_up, verdict_errors.errors)::bigint as errors,
        merged_count(said.adds_up, verdict_errors.scaled::decimal(18, 9))::double as scaled,
        merged_count(said.adds_up, verdict_errors.from_minor)::bigint as from_minor,
        merged_count(said.adds_up, verdict_errors.from_moderate)::bigint as from_moderate,
        merged_count(said.adds_up, verdict_errors.from_major)::bigint as from_major,
        merged_count(said.adds_up, verdict_errors.from_critical)::bigint as from_critical
    from said
    inner join verdict_errors on said.verdict = verdict_errors.verdict
    group by said.verdicts, said.adds_up, verdict_errors.class
),

findings as (
    select
        verdicts,
        adds_up,
        list_sort(list(struct_pack(class, errors, scaled, from_minor, from_moderate, from_major, from_critical)))
            as findings
    from class_errors
    group by all
),

review_rows as (
    select
        review_key,
        unnest(row_keys) as row_key
    from merged
),

-- Decimals, here and below, add up alike in any order.
review_ratings as (
    select
        review_rows.review_key,
        row_ratings.rating,
        avg(distinct row_ratings.given::decimal(18, 6))::decimal(18, 6) as given
    from review_rows
    inner join row_ratings on review_rows.row_key = row_ratings.row_key
    group by all
),

ratings as (
    select
        review_key,
        list_sort(list({ 'rating': rating, 'given': given })) as ratings
    from review_ratings
    group by all
),

cohorts as (
    select
        review_rows.review_key,
        list_sort(list_distinct(list({ 'cohort': row_cohorts.cohort, 'member': row_cohorts.member }))) as cohorts
    from review_rows
    inner join row_cohorts on review_rows.row_key = row_cohorts.row_key
    group by all
)

select
    merged.* exclude (highest, adds_up, row_keys, verdicts),
    merged.highest['setting'] as setting,
    merged.highest['acuity'] as acuity,
    case merged.role when 'adjudicator' then 3 when 'automatic' then 1 else 2 end as authority,
    coalesce(findings.findings, []) as findings,
    coalesce(ratings.ratings, []) as ratings,
    coalesce(cohorts.cohorts, []) as cohorts
from merged
left join findings on merged.verdicts = findings.verdicts and merged.adds_up = findings.adds_up
left join ratings on merged.review_key = ratings.review_key
left join cohorts on merged.review_key = cohorts.review_key
