-- The characters of a text, but for those that most addresses have. Trigrams know nothing of a short word or of
-- punctuation, nor, in the C locale, of any letter outside ASCII.
CREATE FUNCTION rare_characters(text) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT string_to_array(translate($1, E'etaoinsrhlcpmu/.wdbfgjkqvxyz0123456789:=?&%_- \n', ''), NULL) $$;

CREATE INDEX search_index_by_character ON search_index USING gin (rare_characters(search))
WITH (gin_pending_list_limit = 1024) WHERE rare_characters(search) <> '{}';
